// Package pictures keeps folders of photographs in a flymem.Memory, finds the copies among them, and
// restores an original from a damaged print.
//
// A picture's record has its path as the id and a thumbnail as the vector. Its metadata are width and
// height in pixels, and the file's absolute path, bytes and modified time.
//
// docs/pictures.md works through an example.
package pictures

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/picture"
)

// ErrGone means that the file which a record was made from is missing, or has changed since.
var ErrGone = errors.New("its file is gone or has changed")

// A stamp tells one state of a file from another.
type stamp struct {
	file            string // absolute, and with no link in it
	bytes, modified int64
}

func stampAt(path string) (stamp, error) {
	info, err := os.Stat(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return stamp{}, input.WithoutPath(err)
	}
	return stamp{path, info.Size(), info.ModTime().UnixNano()}, nil
}

func stampIn(meta map[string]any) (_ stamp, ok bool) {
	file, hasFile := meta["file"].(string)
	bytes, hasBytes := meta["bytes"].(int64)
	modified, _ := meta["modified"].(time.Time)
	return stamp{file, bytes, modified.UnixNano()}, hasFile && hasBytes
}

func (s stamp) meta(f picture.File) map[string]any {
	return map[string]any{"width": f.Width, "height": f.Height, "file": s.file, "bytes": s.bytes, "modified": time.Unix(0, s.modified).UTC()}
}

// anywhere is what a move keeps of a stamp.
func (s stamp) anywhere() stamp { return stamp{file: filepath.Base(s.file), bytes: s.bytes} }

// find returns where a record's file is: where it was, or else at its id, as when the folder has been
// moved. A move may not have kept the time.
func (s stamp) find(id string) (path string, ok bool) {
	if now, err := stampAt(s.file); err == nil {
		return now.file, now.bytes == s.bytes && now.modified == s.modified
	}
	now, err := stampAt(filepath.FromSlash(id))
	return now.file, err == nil && now.bytes == s.bytes
}

// Dupes is [flymem.Memory.Dupes] without the pictures whose files are gone or have changed, so that
// the one to keep is never one that is lost. It returns their ids too. If no file at all is found,
// the store is taken to be away from its pictures, and none is left out.
func Dupes(ctx context.Context, memory *flymem.Memory, options flymem.DupesOptions) (groups []flymem.Group, leftOut []string, err error) {
	found := map[string]bool{}
	for record, err := range memory.Records(ctx, flymem.RecordsOptions{Where: options.Where, Params: options.Params, NoVectors: true}) {
		if err != nil {
			return nil, nil, err
		}
		if s, ok := stampIn(record.Meta); ok {
			if path, ok := s.find(record.ID); ok && !found[path] {
				found[path] = true
			} else {
				leftOut = append(leftOut, record.ID)
			}
		}
	}
	if len(found) == 0 {
		leftOut = nil
	}
	options.Except = slices.Concat(leftOut, options.Except)
	groups, err = memory.Dupes(ctx, options)
	return groups, leftOut, err
}

// Recall finds the stored picture that the file at path is a damaged copy of: see
// [flymem.Memory.RecallPictures]. The damage may be transparent, light in the picture at mask unless
// that is empty, or not marked at all.
func Recall(ctx context.Context, memory Reader, path, mask string) (flymem.Answer, error) {
	info, err := memory.Info()
	if err != nil {
		return flymem.Answer{}, err
	}
	shape := picture.Shape(info.Layout.Picture)
	if shape.Check() != nil {
		return flymem.Answer{}, errors.New("the store does not hold pictures")
	}
	var marks *picture.File
	if mask != "" {
		if marks, err = picture.Load(ctx, mask); err != nil {
			return flymem.Answer{}, fmt.Errorf("%s: %w", mask, err)
		}
	}
	var cue []float32
	err = picture.Use(ctx, path, func(f picture.File) (err error) {
		cue, err = f.Masked(shape, marks)
		return err
	})
	if err != nil {
		return flymem.Answer{}, fmt.Errorf("%s: %w", path, err)
	}
	answers, err := memory.RecallPictures(ctx, [][]float32{cue}, flymem.RecallOptions{})
	if err != nil {
		return flymem.Answer{}, fmt.Errorf("%s: %w", path, err)
	}
	return answers[0], nil
}

// WriteOriginal writes the picture that a record was made from as a PNG, upright and at its full
// size. If its file no longer shows what the record does, another record's may, as when a folder has
// been renamed and added again. Otherwise it fails with ErrGone.
func WriteOriginal(ctx context.Context, out io.Writer, memory Reader, id string) error {
	info, err := memory.Info()
	if err != nil {
		return err
	}
	record, err := memory.Get(ctx, id)
	if err != nil {
		return err
	}
	s, ok := stampIn(record.Meta)
	shape := picture.Shape(info.Layout.Picture)
	if !ok || shape.Check() != nil {
		return fmt.Errorf("%q was not added from a picture's file", id)
	}
	for path, err := range places(ctx, memory, id, s) {
		if err != nil {
			return err
		}
		shows := false
		err := picture.Use(ctx, path, func(f picture.File) error {
			if vector, err := f.Vector(shape, true); err != nil || !alike(vector, record.Vector) {
				return ErrGone
			}
			shows = true
			return f.WritePNG(out)
		})
		if shows || ctx.Err() != nil {
			return err
		}
	}
	return fmt.Errorf("%q: %w", id, ErrGone)
}

// places yields the paths at which a record's file may be, the likeliest first.
func places(ctx context.Context, memory Reader, id string, s stamp) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if !yield(s.file, nil) || !yield(filepath.FromSlash(id), nil) {
			return
		}
		for record, err := range memory.Records(ctx, flymem.RecordsOptions{NoVectors: true}) {
			if other, _ := stampIn(record.Meta); (err != nil || other.bytes == s.bytes) && !yield(other.file, err) {
				return
			}
		}
	}
}

// alike allows for rounding, which differs between processors.
func alike(a, b []float32) bool {
	for i := range a {
		if math.Abs(float64(a[i]-b[i])) > 0.1 {
			return false
		}
	}
	return true
}
