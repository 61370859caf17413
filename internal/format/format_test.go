package format

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flymem/flymem/internal/vfs"
)

type sample struct {
	name   string
	floats []float32
	empty  []int8
}

func (s sample) encode(t *testing.T) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, "sample", 2)
	w.JSON(s.name)
	WriteSlice(w, s.floats)
	WriteSlice(w, s.empty)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func newReader(file []byte, kind string, newest int) *Reader {
	return NewReader(bytes.NewReader(file), int64(len(file)), kind, newest)
}

func decode(file []byte) (s sample, err error) {
	r := newReader(file, "sample", 3)
	r.JSON(&s.name)
	s.floats, s.empty = ReadSlice[float32](r), ReadSlice[int8](r)
	return s, r.Close()
}

func TestRoundTrip(t *testing.T) {
	want := sample{name: "Zoë", floats: make([]float32, chunkSize/2+3)}
	for i := range want.floats {
		want.floats[i] = float32(i)
	}
	file := want.encode(t)
	got, err := decode(file)
	if err != nil || got.name != want.name || !slices.Equal(got.floats, want.floats) || got.empty != nil {
		t.Errorf("got %q and %d floats, error %v", got.name, len(got.floats), err)
	}
	if version := newReader(file, "sample", 3).Version(); version != 2 {
		t.Errorf("version %d", version)
	}
}

func TestDamage(t *testing.T) {
	file := sample{name: "a", floats: []float32{1, 2, 3}}.encode(t)
	spoilt := [][]byte{append(slices.Clone(file), 0)}
	for at := range file {
		spoilt = append(spoilt, file[:at])
		for bit := range 8 {
			flipped := slices.Clone(file)
			flipped[at] ^= 1 << bit
			spoilt = append(spoilt, flipped)
		}
	}
	for _, file := range spoilt {
		if _, err := decode(file); !errors.Is(err, ErrDamaged) {
			t.Fatalf("%q: got %v", file, err)
		}
	}
}

func TestRefusedFiles(t *testing.T) {
	file := sample{}.encode(t)
	for _, c := range []struct {
		reader  *Reader
		want    error
		mention string
	}{
		{newReader(file, "sample", 1), ErrNewerVersion, "version 2"},
		{newReader(file, "index", 2), ErrWrongKind, `"sample"`},
		{newReader([]byte("a,b\n"), "index", 2), ErrWrongKind, "not a flymem index"},
		{newReader(make([]byte, 100), "index", 2), ErrWrongKind, "not a flymem index"},
	} {
		if err := c.reader.Err(); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("got %v, want %v that mentions %s", err, c.want, c.mention)
		}
	}
}

func TestWriterKeepsItsFirstError(t *testing.T) {
	w := NewWriter(io.Discard, "sample", 1)
	w.JSON(math.NaN())
	w.JSON(1)
	if err := w.Close(); err == nil || !strings.Contains(err.Error(), "NaN") {
		t.Errorf("got %v", err)
	}
}

func TestReplace(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("failed")
	path := filepath.Join(dir, "out")
	for _, c := range []struct {
		text, want string
		err        error
	}{{"first", "first", nil}, {"second", "second", nil}, {strings.Repeat("third", 1e5), "second", failure}} {
		err := Replace(vfs.OS, path, 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, c.text)
			return errors.Join(err, c.err)
		})
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, c.err) || string(got) != c.want || len(entries) != 1 {
			t.Errorf("error %v; %d files; %.10q, want %q", err, len(entries), got, c.want)
		}
	}
}

func TestSaveFollowsALinkAndKeepsAFilePrivate(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	before, beforeErr := os.Stat(path)
	saveErr := Save(link, func(w io.Writer) error {
		_, err := io.WriteString(w, "new")
		return err
	})
	after, afterErr := os.Stat(path)
	content, readErr := os.ReadFile(path)
	if err := errors.Join(beforeErr, saveErr, afterErr, readErr); err != nil {
		t.Fatal(err)
	}
	if string(content) != "new" || after.Mode() != before.Mode() {
		t.Errorf("the file holds %q, with the mode %v", content, after.Mode())
	}
}
