package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// disk is a file system in memory that passes for a real one, and asks a hook before each change.
type disk struct {
	*vfs.Memory
	hook atomic.Pointer[func(op, name string) error]
}

func newDisk() *disk { return &disk{Memory: vfs.NewMemory()} }

func (d *disk) onChange(hook func(op, name string) error) { d.hook.Store(&hook) }
func (d *disk) heal()                                     { d.hook.Store(nil) }
func (*disk) Volatile() bool                              { return false }

func (d *disk) do(op, name string, call func() error) error {
	if hook := d.hook.Load(); hook != nil {
		if err := (*hook)(op, name); err != nil {
			return err
		}
	}
	return call()
}

func (d *disk) open(op, name string, call func() (vfs.File, error)) (vfs.File, error) {
	file := diskFile{disk: d, name: name}
	if err := d.do(op, name, func() (err error) { file.File, err = call(); return err }); err != nil {
		return nil, err
	}
	return file, nil
}

func (d *disk) Create(name string, perm fs.FileMode) (vfs.File, error) {
	return d.open("create", name, func() (vfs.File, error) { return d.Memory.Create(name, perm) })
}

func (d *disk) Append(name string) (vfs.File, error) {
	return d.open("append", name, func() (vfs.File, error) { return d.Memory.Append(name) })
}

func (d *disk) Rename(from, to string) error {
	return d.do("rename", to, func() error { return d.Memory.Rename(from, to) })
}

func (d *disk) Remove(name string) error {
	return d.do("remove", name, func() error { return d.Memory.Remove(name) })
}

func (d *disk) SyncDir(dir string) error {
	return d.do("syncdir", dir, func() error { return d.Memory.SyncDir(dir) })
}

type diskFile struct {
	vfs.File
	disk *disk
	name string
}

// Write leaves half of p behind when it fails.
func (f diskFile) Write(p []byte) (int, error) {
	if err := f.disk.do("write", f.name, func() error { return nil }); err != nil {
		n, _ := f.File.Write(p[:len(p)/2])
		return n, err
	}
	return f.File.Write(p)
}

func (f diskFile) Sync() error { return f.disk.do("sync", f.name, f.File.Sync) }

func (f diskFile) Truncate(size int64) error {
	return f.disk.do("truncate", f.name, func() error { return f.File.Truncate(size) })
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
	d := newDisk()
	ok(t, d.Mkdir(testDir))
	for name, data := range all {
		file, err := d.Create(folder{d, testDir}.path(name), filePerm)
		ok(t, err)
		_, err = file.Write(data)
		ok(t, err)
	}
	return d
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

func openWith(t testing.TB, options Options, limits limits) *Store {
	t.Helper()
	s, err := open(testDir, options, limits)
	ok(t, err)
	t.Cleanup(func() { ok(t, s.Close()) })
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
