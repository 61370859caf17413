package pictures

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/picture"
)

// A candidate is a file that may be a picture.
type candidate struct {
	stamp
	path, id string
	source   int  // which of Add's paths led to it
	named    bool // it is that path, and not in a folder
	err      error
	record   flymem.Record
	format   string
}

// list returns the files at paths and in them. Of several names for one file, all but one have an error.
func list(ctx context.Context, paths []string) (files []*candidate, folders []string, _ error) {
	for source, path := range paths {
		s, err := stampAt(path)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		if !isFolder(path) {
			files = append(files, &candidate{stamp: s, path: path, id: picture.ID(path), source: source, named: true})
			continue
		}
		folders = append(folders, s.file)
		err = picture.Walk(ctx, path, func(inside string, unlisted error) error {
			c := &candidate{path: inside, id: picture.ID(inside), source: source, err: unlisted}
			if unlisted == nil {
				c.stamp, c.err = stampAt(inside)
			}
			if c.err == nil && isFolder(inside) {
				c.err = errors.New("a link to a folder")
			}
			files = append(files, c)
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return withoutAliases(files), folders, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// withoutAliases prefers a file's own name to a link. If both were stored, they would pass for copies,
// and the only real one might be deleted.
func withoutAliases(files []*candidate) []*candidate {
	best := map[string]*candidate{}
	for _, c := range files {
		if first := best[c.file]; c.err == nil && (first == nil || isLink(first.path) && !isLink(c.path)) {
			best[c.file] = c
		}
	}
	return slices.DeleteFunc(files, func(c *candidate) bool {
		first := best[c.file]
		if c.err != nil || first == c {
			return false
		}
		c.err, c.named = fmt.Errorf("the same file as %s", first.path), false
		return first.id == c.id
	})
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// compare leaves out the files that are stored as they are now, and finds the records whose files are
// gone from folders, or have been moved into them. A file that is stored under another id keeps that id.
func (a *adding) compare(ctx context.Context, files []*candidate, folders []string) (changed []*candidate, _ error) {
	byFile, ids, same := map[string]*candidate{}, map[string]bool{}, map[*candidate]bool{}
	present := map[stamp]bool{}
	for _, c := range files {
		if c.err == nil {
			byFile[c.file], ids[c.id], present[c.anywhere()] = c, true, true
		}
	}
	for record, err := range a.memory.Records(ctx, flymem.RecordsOptions{NoVectors: true}) {
		if err != nil {
			return nil, err
		}
		was, ok := stampIn(record.Meta)
		switch c := byFile[was.file]; {
		case !ok:
		case c != nil && (c.id == record.ID || !ids[record.ID]):
			c.id, same[c] = record.ID, c.stamp == was
		case !ids[record.ID] && (within(folders, was.file) || present[was.anywhere()]):
			if _, err := os.Stat(was.file); errors.Is(err, fs.ErrNotExist) {
				a.Gone = append(a.Gone, record.ID)
			}
		}
	}
	return slices.DeleteFunc(files, func(c *candidate) bool {
		if same[c] {
			a.Sources[c.source].Unchanged++
		}
		return same[c]
	}), nil
}

func within(folders []string, file string) bool {
	const separator = string(filepath.Separator)
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(file, strings.TrimSuffix(folder, separator)+separator)
	})
}
