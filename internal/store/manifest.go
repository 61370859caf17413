package store

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flymem/flymem/internal/format"
)

const (
	manifestKind  = "store"
	formatVersion = 1
)

// manifest names the files of a store.
type manifest struct {
	state
	Log uint64 `json:"log"`
	// LogSize is how much of the log is known to be durable.
	LogSize  int64          `json:"log_size"`
	Segments []segmentEntry `json:"segments"`
}

type segmentEntry struct {
	Token uint64 `json:"token"`
	Rows  int    `json:"rows"`
	dead  bitmap
}

func newManifest(v *View, log *logFile) *manifest {
	m := &manifest{state: v.state, Log: log.token, LogSize: log.size}
	for _, p := range v.segments() {
		m.Segments = append(m.Segments, segmentEntry{p.segment.token, p.Len, p.Dead})
	}
	return m
}

// files returns the paths of the files that m names.
func (f folder) files(m *manifest) []string {
	paths := []string{f.file(m.Log, logSuffix)}
	for _, g := range m.Segments {
		paths = append(paths, f.file(g.Token, segmentSuffix), f.file(g.Token, derivedSuffix))
	}
	return paths
}

func (f folder) sameFiles(a, b *manifest) bool { return slices.Equal(f.files(a), f.files(b)) }

func (f folder) writeManifest(m *manifest) error {
	return format.Replace(f.fs, f.path(manifestName), filePerm, func(file io.Writer) error {
		w := format.NewWriter(file, manifestKind, formatVersion)
		w.JSON(m)
		for _, g := range m.Segments {
			format.WriteSlice(w, g.dead)
		}
		return w.Close()
	})
}

// How much of a manifest to read.
const (
	withDead    = true
	withoutDead = false
)

func (f folder) readManifest(dead bool) (*manifest, error) {
	path := f.path(manifestName)
	file, size, err := f.fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	m := &manifest{}
	r := format.NewReader(file, size, manifestKind, formatVersion)
	r.JSON(m)
	err = r.Err()
	if dead {
		for i := range m.Segments {
			m.Segments[i].dead = format.ReadSlice[uint64](r)
		}
		err = r.Close()
	}
	switch {
	case errors.Is(err, format.ErrWrongKind):
		return nil, f.notStore("its manifest is of another kind")
	case errors.Is(err, ErrDamaged):
		return nil, damaged(path, "%s", causeOf(err))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case !m.plausible():
		return nil, damaged(path, "a size is out of range")
	}
	return m, nil
}

func (m *manifest) plausible() bool {
	dim := m.Settings.Dim
	return dim >= 0 && dim <= MaxDim && !slices.ContainsFunc(m.Segments, func(g segmentEntry) bool {
		return dim == 0 || g.Rows <= 0 || g.Rows > maxSegmentRows || !g.dead.below(g.Rows)
	})
}
