package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime/debug"

	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/vfs"
)

// checkStep is how many rows are checked between two looks at the context.
const checkStep = 4096

// Check reads every byte of the store in dir, which may be in use, and returns what is damaged.
// It never writes. An error means that it could not finish.
func Check(ctx context.Context, fsys vfs.FS, dir string, deriver Deriver) ([]Damage, error) {
	c := &checker{ctx: ctx, folder: folder{fsys, filepath.Clean(dir)}, deriver: deriver}
	s, err := Open(dir, Options{FS: fsys, ReadOnly: true})
	if errors.Is(err, ErrDamaged) {
		if filesErr := c.files(); filesErr != nil || len(c.found) > 0 {
			return c.found, filesErr
		}
		err = c.note(dir, err)
	} else if err == nil {
		err = cmp.Or(s.withView(c.view), s.Close())
	}
	return c.found, err
}

type checker struct {
	folder
	ctx     context.Context
	deriver Deriver // nil to leave derived data out
	found   []Damage
}

// note keeps an error that means damage to a file, and returns any other.
func (c *checker) note(path string, err error) error {
	if damage, ok := errors.AsType[*Damage](err); ok {
		c.found = append(c.found, *damage)
	} else if errors.Is(err, fs.ErrNotExist) {
		c.found = append(c.found, Damage{File: path, Cause: "the file is missing"})
	} else {
		return err
	}
	return nil
}

// files checks each file on its own, for a store that does not open.
func (c *checker) files() error {
	m, err := c.readManifest(withDead)
	if err != nil {
		return c.note(c.path(manifestName), err)
	}
	_, _, err = c.readLog(m)
	if err := c.note(c.file(m.Log, logSuffix), err); err != nil {
		return err
	}
	for _, entry := range m.Segments {
		p, err := c.openSegment(entry.Token, entry.Rows, m.Settings.Dim)
		if err == nil {
			err = c.segment(p.withDead(entry.dead), m.Settings.Metric)
			p.segment.release()
		}
		if err := c.note(c.file(entry.Token, segmentSuffix), err); err != nil {
			return err
		}
	}
	return nil
}

// view checks the rows, as loading has checked the rest, and then that each id leads to its one live row.
func (c *checker) view(v *View) error {
	for _, p := range v.segments() {
		if err := c.segment(p, v.Settings().Metric); err != nil {
			return err
		}
	}
	for row := range v.logPart().LiveRows(0) {
		if damage := v.logPart().checkRow(row); damage != nil {
			c.found = append(c.found, *damage)
		}
	}
	for _, p := range v.Parts {
		for row := range p.LiveRows(0) {
			if len(c.found) > 0 || c.ctx.Err() != nil {
				return c.ctx.Err()
			}
			id, _ := p.ID(row) // it has just passed
			if part, found, _ := v.find(id); part != p || found != row {
				return c.note("", p.blame(row, damaged(p.rows.path, "the id of row %d does not lead to it", row)))
			}
		}
	}
	return c.ctx.Err()
}

// segment notes each damaged record, the first damage to anything else, and any to the derived data.
func (c *checker) segment(p *Part, metric string) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer c.noteFault(p.rows.path)
	other := p.checkFrame()
	advance := progress.Start(c.ctx, "checking", p.Len)
	for from := 0; from < p.Len; from += checkStep {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		to := min(from+checkStep, p.Len)
		for row := from; row < to; row++ {
			switch damage := p.checkRow(row); {
			case damage == nil:
			case !p.IsDead(row):
				c.found = append(c.found, *damage)
			case other == nil:
				other = damaged(damage.File, "%s, but it is no longer a record", damage.Cause)
			}
		}
		advance(to - from)
	}
	if err := c.note("", other); err != nil || c.deriver == nil || !c.deriver.Wanted(p.Len) {
		return err
	}
	path := c.file(p.segment.token, derivedSuffix)
	_, err := c.readDerived(c.deriver, p, metric)
	if errors.Is(err, ErrOutdated) {
		return nil
	}
	if _, statErr := c.fs.Stat(p.rows.path); errors.Is(statErr, fs.ErrNotExist) {
		return nil // the writer has merged the segment away
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		err = damaged(path, "%s", causeOf(err))
	}
	return c.note(path, err)
}

// noteFault recovers from reading a page of a mapped file that the disk cannot supply.
func (c *checker) noteFault(path string) {
	switch cause := recover().(type) {
	case nil:
	case interface{ Addr() uintptr }:
		c.found = append(c.found, Damage{File: path, Cause: "part of the file cannot be read"})
	default:
		panic(cause)
	}
}

// checkRow reads all of a row, whether or not it has passed before.
func (p *Part) checkRow(row int) *Damage {
	_, _, err := p.Describe(row)
	damage, _ := errors.AsType[*Damage](p.blame(row, cmp.Or(err, p.checkVector(row))))
	return damage
}

// checkFrame checks all of a segment but its rows.
func (p *Part) checkFrame() error {
	g, s := p.segment, p.shape()
	if len(bytes.Trim(g.mapping.Range(s.vectorsEnd(), s.buckets()), "\x00")) > 0 ||
		!bytes.Equal(g.mapping.Range(s.size()-footerSize, s.size()), s.footer(g.token)) {
		return damaged(p.rows.path, "the footer or padding is not as it was written")
	}
	for number := range len(g.ids.buckets) / bucketSize {
		if _, err := g.ids.bucket(&p.rows, number); err != nil {
			return err
		}
	}
	return nil
}
