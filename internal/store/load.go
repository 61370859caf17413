package store

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/flymem/flymem/internal/vfs"
)

const maxLoadTries = 100

// loaded says what a view was read from.
type loaded struct {
	manifest *manifest
	log      vfs.Info // from before the log was read
	logSize  int64    // of its good frames
}

// load reads the store and publishes it. It starts again if a writer removes a file meanwhile.
func (s *Store) load() (loaded, error) {
	open := map[uint64]*Part{}
	if v := s.view.Load(); v != nil {
		for _, p := range v.segments() {
			p.segment.users.Add(1)
			open[p.segment.token] = p
		}
	}
	defer func() {
		for _, p := range open {
			p.segment.release()
		}
	}()
	var last *manifest
	var err error
	for range maxLoadTries {
		m, readErr := s.readManifest(withDead)
		if readErr != nil {
			return loaded{}, readErr
		}
		if last != nil && s.sameFiles(last, m) {
			return loaded{}, fmt.Errorf("%s: %w: a file is missing: %s", s.dir, ErrDamaged, err.Error())
		}
		var from loaded
		if from, err = s.loadFrom(m, open); !errors.Is(err, fs.ErrNotExist) {
			return from, err
		}
		last = m
	}
	return loaded{}, fmt.Errorf("%s changes faster than it can be read: %w", s.dir, err)
}

// loadFrom publishes the store that m describes. It takes segments from open, and adds those that it opens.
func (s *Store) loadFrom(m *manifest, open map[uint64]*Part) (from loaded, err error) {
	from.manifest = m
	logPath := s.file(m.Log, logSuffix)
	if from.log, err = s.fs.Stat(logPath); err != nil {
		return from, err
	}
	var changes []*change
	if changes, from.logSize, err = s.readLog(m); err != nil {
		return from, err
	}
	d := &draft{View: &View{Parts: []*Part{newLogPart()}, state: m.state}}
	d.logPart().rows.path = logPath
	for _, entry := range m.Segments {
		p := open[entry.Token]
		if p == nil {
			if p, err = s.loadSegment(entry, m.Settings); err != nil {
				return from, err
			}
			open[entry.Token] = p
		}
		if p.Len != entry.Rows || p.dim != m.Settings.Dim {
			return from, damaged(s.path(manifestName), "it gives two sizes for %s", p.rows.path)
		}
		d.addSegment(p.withDead(entry.dead))
	}
	for _, c := range changes {
		if err := d.state.checkDim(c); err != nil {
			return from, damaged(logPath, "%v", err)
		}
		if err := d.replay(c); err != nil {
			return from, err
		}
	}
	s.publish(d.View)
	return from, nil
}

func (s *Store) loadSegment(entry segmentEntry, settings Settings) (*Part, error) {
	p, err := s.openSegment(entry.Token, entry.Rows, settings.Dim)
	if err != nil {
		return nil, err
	}
	if err := s.loadDerived(p, settings.Metric); err != nil {
		p.segment.release()
		return nil, err
	}
	return p, nil
}

func (d *draft) replay(c *change) error {
	if err := c.resolve(); err != nil {
		return err
	}
	if err := d.absorb(c, nil); err != nil {
		return err
	}
	return d.addToLog(c)
}
