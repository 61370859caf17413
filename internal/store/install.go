package store

import (
	"errors"

	"github.com/flymem/flymem/internal/format"
)

// Everything in this file needs the write lock.

// install makes next and log the store, on disk and then in memory. It takes over log even if it fails.
func (s *Store) install(next *View, log *logFile) error {
	current := s.view.Load()
	if err := s.saveManifest(next, log); err != nil {
		if s.repairManifest() != nil {
			// Either manifest may be the one that lasts, so the files of both must stay.
			markGarbage(next, false)
			if log != s.log {
				_ = log.file.Close() // it has been synced
			}
		} else if log != s.log {
			s.discardLog(log)
		}
		return err
	}
	markGarbage(current, true)
	markGarbage(next, false)
	s.publish(next)
	if log != s.log {
		s.discardLog(s.log)
		s.log = log
		s.logSize.Store(log.size)
	}
	return nil
}

func markGarbage(v *View, garbage bool) {
	for _, p := range v.segments() {
		p.segment.garbage.Store(garbage)
	}
}

// installWithNewLog installs d with a new log, which has kept's rows and the old one's live rows that are not below from.
func (s *Store) installWithNewLog(d *draft, kept *change, from int) error {
	batch, err := kept.gatherLog(d.logPart(), from)
	if err != nil {
		return err
	}
	d.Parts[len(d.Parts)-1] = newLogPart()
	if err := d.addToLog(kept); err != nil {
		return err
	}
	log, err := s.createLog(batch)
	if err != nil {
		return err
	}
	return s.install(d.View, log)
}

func (s *Store) saveManifest(v *View, log *logFile) error {
	err := s.writeManifest(newManifest(v, log))
	if err == nil {
		s.manifestInDoubt, s.savedLogSize = false, log.size
	} else if errors.Is(err, format.ErrUnsynced) {
		s.manifestInDoubt = true
	}
	return err
}

// repairManifest makes sure that the manifest on disk is not one whose installation failed.
// Until it is, a crash could lose what is appended to the current log.
func (s *Store) repairManifest() error {
	if !s.manifestInDoubt {
		return nil
	}
	return s.saveManifest(s.view.Load(), s.log)
}
