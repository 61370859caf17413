package store

import "time"

// follow keeps a read-only store up to date until it is closed. While that fails, the last good view stays.
func (s *Store) follow(from loaded) {
	ticker := time.NewTicker(s.limits.poll)
	defer ticker.Stop()
	for {
		select {
		case <-s.running.Done():
			return
		case <-ticker.C:
		}
		var err error
		if s.changedSince(from) {
			var next loaded
			if next, err = s.load(); err == nil {
				from = next
			}
		}
		s.mu.Lock()
		s.failure = err
		s.mu.Unlock()
	}
}

func (s *Store) changedSince(from loaded) bool {
	m, err := s.readManifest(withoutDead)
	if err != nil || !s.sameFiles(m, from.manifest) {
		return true
	}
	log, err := s.fs.Stat(s.file(m.Log, logSuffix))
	return err != nil || log != from.log
}
