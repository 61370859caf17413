package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/vfs"
)

const testDir = "s"

// tinyLimits make a few rows enough to stream a batch or flush the log.
var tinyLimits = limits{batchSize: 600, logVectors: 200, logRows: 100, logSize: 2000, poll: time.Millisecond}

var errInjected = errors.New("no space left on the test's device")

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error, mention string) {
	t.Helper()
	if err == nil || want != nil && !errors.Is(err, want) || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got error %v, want %v that mentions %q", err, want, mention)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

// files are the contents of a folder, by name.
type files map[string][]byte

func readFiles(t testing.TB, fsys vfs.FS, dir string) files {
	t.Helper()
	f, all := folder{fsys, dir}, files{}
	names, err := fsys.List(dir)
	ok(t, err)
	for _, name := range names {
		all[name], err = f.readFile(f.path(name))
		ok(t, err)
	}
	return all
}

func (all files) named(suffix string) (names []string) {
	for name := range all {
		if strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// disk returns a new disk that has these files in testDir.
func (all files) disk(t testing.TB) *disk {
	t.Helper()
	names := names{testDir: {folder: true}}
	for name, data := range all {
		names[folder{dir: testDir}.path(name)] = &inode{data: data, synced: data}
	}
	return ledger{names: names, synced: names}.boot()
}

// firstColumn derives a copy of each row's first value, for segments of at least 8 rows.
type firstColumn struct {
	builds  atomic.Int32
	onBuild func(ctx context.Context, rows int) error
}

func (*firstColumn) Wanted(rows int) bool { return rows >= 8 }

func (f *firstColumn) Build(ctx context.Context, vectors []float32, dim int, _ string) (any, error) {
	f.builds.Add(1)
	if f.onBuild != nil {
		if err := f.onBuild(ctx, len(vectors)/dim); err != nil {
			return nil, err
		}
	}
	var column []float32
	for row := range slices.Chunk(vectors, dim) {
		column = append(column, row[0])
	}
	return column, nil
}

func (*firstColumn) Write(file io.Writer, derived any) error {
	w := format.NewWriter(file, "first column", 1)
	format.WriteSlice(w, derived.([]float32))
	return w.Close()
}

func (*firstColumn) Read(file io.Reader, size int64, _ []float32, _ int, _ string) (any, error) {
	r := format.NewReader(file, size, "first column", 1)
	column := format.ReadSlice[float32](r)
	return column, r.Close()
}

// findDamage is the check that users run.
func findDamage(t testing.TB, fsys vfs.FS, dir string, deriver Deriver) []Damage {
	t.Helper()
	found, err := Check(context.Background(), fsys, dir, deriver)
	ok(t, err)
	return found
}

// openWith opens a store that must be sound when the test ends.
func openWith(t testing.TB, options Options, limits limits) *Store {
	t.Helper()
	s, err := open(testDir, options, limits)
	ok(t, err)
	t.Cleanup(func() {
		ok(t, s.Close())
		if options.FS.Volatile() {
			options.Deriver = nil // nothing derived is saved
		}
		equal(t, findDamage(t, options.FS, testDir, options.Deriver), nil)
	})
	return s
}

func openTiny(t testing.TB, fsys vfs.FS) *Store {
	t.Helper()
	return openWith(t, Options{FS: fsys, Deriver: &firstColumn{}}, tinyLimits)
}

// record is a put, or a delete if it has no vector.
type record struct {
	id     string
	vector []float32
	meta   map[string]any
}

// numbered returns records whose ids are prefix and a number, and whose vectors start with that number.
func numbered(prefix string, from, to, dim int) (records []record) {
	for i := from; i < to; i++ {
		vector := make([]float32, dim)
		vector[dim-1], vector[0] = 0.5, float32(i)
		records = append(records, record{id: fmt.Sprint(prefix, i), vector: vector})
	}
	return records
}

func fill(b *Batch, records ...record) error {
	for _, r := range records {
		if r.vector == nil {
			b.Delete(r.id)
		} else if err := b.Put(r.id, r.vector, r.meta); err != nil {
			return err
		}
	}
	return nil
}

func tryWrite(ctx context.Context, s *Store, records ...record) (Result, error) {
	b, err := s.Begin(ctx)
	if err != nil {
		return Result{}, err
	}
	defer b.Abort()
	if err := fill(b, records...); err != nil {
		return Result{}, err
	}
	return b.Commit()
}

func write(t testing.TB, s *Store, records ...record) Result {
	t.Helper()
	result, err := tryWrite(t.Context(), s, records...)
	ok(t, err)
	return result
}

// viewRecords reads the live records, oldest first, and checks all that a view says about them.
func viewRecords(v *View) (records []record, err error) {
	for _, p := range v.Parts {
		for row := range p.LiveRows(0) {
			id, idErr := p.ID(row)
			_, meta, metaErr := p.Describe(row)
			if err := errors.Join(idErr, metaErr, p.Verify(row)); err != nil {
				return nil, err
			}
			found, foundRow, err := v.Find(string(id))
			if err != nil {
				return nil, err
			}
			if found != p || foundRow != row {
				return nil, fmt.Errorf("Find(%q) misses its row", id)
			}
			if column, has := p.Derived.([]float32); has && (len(column) != p.Len || column[row] != p.Vector(row)[0]) {
				return nil, fmt.Errorf("the derived data do not match %q", id)
			}
			records = append(records, record{string(id), slices.Clone(p.Vector(row)), meta})
		}
	}
	if len(records) != v.Count() {
		return nil, fmt.Errorf("Count is %d, but %d rows are live", v.Count(), len(records))
	}
	return records, nil
}

func tryRead(s *Store) (records []record, err error) {
	err = s.withView(func(v *View) error { records, err = viewRecords(v); return err })
	return records, err
}

func read(t testing.TB, s *Store) []record {
	t.Helper()
	records, err := tryRead(s)
	ok(t, err)
	return records
}

// current returns the current view, for a look at what is not mapped.
func current(s *Store) *View { return s.view.Load() }
