package flymem_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/format"
)

func TestAnIndexOfAnEarlierReleaseIsNoDamage(t *testing.T) {
	dir, rows := t.TempDir(), clusters(1, 5000, 64, 10, 1)
	m := must(flymem.Open(dir, flymem.Options{}))
	check(t, errors.Join(m.Put(t.Context(), records(rows)...), m.Close()))
	path := must(filepath.Glob(filepath.Join(dir, "*.idx")))[0]
	current := must(os.ReadFile(path))
	earlier := bytes.NewBuffer(bytes.Clone(current[:8])) // the segment's token
	check(t, format.NewWriter(earlier, "index", 1).Close())
	check(t, os.WriteFile(path, earlier.Bytes(), 0o600))

	_, err := flymem.Check(t.Context(), dir)
	check(t, err)
	for _, readOnly := range []bool{true, false} {
		m := must(flymem.Open(dir, flymem.Options{ReadOnly: readOnly}))
		hits := must(m.Search(t.Context(), rows[7], flymem.SearchOptions{}))
		check(t, m.Close())
		if saved := bytes.Equal(must(os.ReadFile(path)), current); hits[0].ID != "7" || saved == readOnly {
			t.Errorf("read-only %v: found %v, and saved the index: %v", readOnly, hits[0], saved)
		}
	}
}
