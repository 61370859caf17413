package cli

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/vecfile"
)

// pipePatience is how long the rows that a pipe has given wait for others to join them.
const pipePatience = 5 * time.Millisecond

// feed reads a file into chunks on a goroutine of its own, a chunk ahead of their use.
type feed struct {
	steps int // readSteps, or 0 for a pipe, whose length is unknown
	rows  int // in a full chunk
	room  int // values to set aside for one
	full  chan *chunk
	spare chan *chunk
	err   error // why full was closed

	mu      sync.Mutex
	filling *chunk
}

// startFeed takes over reader, and closes it at its end or once ctx is done.
func startFeed(ctx context.Context, reader *vecfile.Reader, rows int) *feed {
	layout := reader.Layout()
	f := &feed{full: make(chan *chunk), spare: make(chan *chunk, 2), filling: &chunk{layout: layout, file: reader.Name()}}
	f.rows = min(rows, chunkValues/layout.Dim)
	f.room = min(f.rows, cmp.Or(layout.Rows, f.rows)) * layout.Dim
	if _, size := reader.Progress(); size > 0 {
		f.steps = readSteps
		if layout.Rows == 0 {
			f.room = min(f.room, int(size)) // a value seldom takes less than a byte
		}
	}
	go func() {
		f.err = f.read(ctx, reader)
		_ = reader.Close() // only read from
		close(f.full)
	}()
	return f
}

func (f *feed) read(ctx context.Context, reader *vecfile.Reader) error {
	for ctx.Err() == nil {
		record, err := reader.Read()
		if err == nil && f.add(record, reader.Line()) {
			continue
		}
		if c := f.take(); c != nil {
			if done, total := reader.Progress(); total > 0 {
				c.steps = int(min(done, total) * readSteps / total)
			}
			select {
			case f.full <- c:
			case <-ctx.Done():
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// add reports whether the chunk has room for more.
func (f *feed) add(record vecfile.Record, line int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.filling
	if c.values == nil {
		c.values = make([]float32, 0, f.room)
	}
	start := len(c.values)
	c.values = append(c.values, record.Vector...)
	record.Vector = slices.Clip(c.values[start:])
	c.records, c.lines = append(c.records, flymem.Record(record)), append(c.lines, line)
	return len(c.records) < f.rows
}

// take returns the records that have been read, or nil if there are none.
func (f *feed) take() *chunk {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.filling
	if len(c.records) == 0 {
		return nil
	}
	f.filling = &chunk{layout: c.layout, file: c.file, first: c.first + len(c.records)}
	select {
	case used := <-f.spare:
		f.filling.records, f.filling.lines, f.filling.values = used.records[:0], used.lines[:0], used.values[:0]
	default:
	}
	return c
}

// next returns the next chunk, or io.EOF after the last.
func (f *feed) next(ctx context.Context) (*chunk, error) {
	var impatient <-chan time.Time
	if f.steps == 0 {
		impatient = time.Tick(pipePatience)
	}
	for ctx.Err() == nil {
		select {
		case c, ok := <-f.full:
			if !ok {
				return nil, f.err
			}
			return c, nil
		case <-impatient:
			if c := f.take(); c != nil {
				return c, nil
			}
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// recycle gives back the memory of a chunk that has been used.
func (f *feed) recycle(c *chunk) {
	select {
	case f.spare <- c:
	default:
	}
}
