package flymem_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/flymem/flymem"
)

func TestBackupAnswersAsTheOriginalDoes(t *testing.T) {
	rows := clusters(1, 5000, 64, 10, 1)
	m := filled(t, flymem.Cosine, rows)
	must(m.Delete(t.Context(), "0", "1"))
	check(t, m.Put(t.Context(), flymem.Record{ID: "2", Vector: rows[0], Meta: map[string]any{"n": 1}}))
	answers := func(m *flymem.Memory) any {
		return []any{must(m.Info()), must(m.SearchBatch(t.Context(), rows[:50], flymem.SearchOptions{Accuracy: 0.6}))}
	}
	// The first backup is of a Memory in RAM, and the second of one that is read-only.
	for _, dir := range []string{filepath.Join(t.TempDir(), "new"), t.TempDir()} {
		check(t, m.Backup(t.Context(), dir))
		must(flymem.Check(t.Context(), dir))
		backup := must(flymem.Open(dir, flymem.Options{ReadOnly: true}))
		defer func() { check(t, backup.Close()) }()
		if !reflect.DeepEqual(answers(backup), answers(m)) {
			t.Error("the answers differ")
		}
		m = backup
	}
}

func TestDeletingADamagedRecordIsAWayOut(t *testing.T) {
	dir, rows := t.TempDir(), clusters(1, 3000, 64, 10, 1)
	m := must(flymem.Open(dir, flymem.Options{}))
	check(t, errors.Join(m.Put(t.Context(), records(rows)...), m.Close()))
	var paths []string
	for _, pattern := range []string{"*.seg", "*.idx"} {
		path := must(filepath.Glob(filepath.Join(dir, pattern)))[0]
		data := must(os.ReadFile(path))
		data[7*64*4] ^= 1
		check(t, os.WriteFile(path, data, 0o600))
		paths = append(paths, path)
	}
	found, err := flymem.Check(t.Context(), dir)
	if !errors.Is(err, flymem.ErrDamaged) || len(found) != 2 || !slices.Equal([]string{found[0].File, found[1].File}, paths) || found[0].ID != "7" {
		t.Fatalf("got %v and %v", found, err)
	}

	m = must(flymem.Open(dir, flymem.Options{}))
	if err := m.Compact(t.Context()); !errors.Is(err, flymem.ErrDamaged) {
		t.Errorf("Compact gave %v", err)
	}
	must(m.Delete(t.Context(), "7"))
	if hits := must(m.SearchBatch(t.Context(), rows[7:40], flymem.SearchOptions{})); hits[0][0].ID == "7" || hits[1][0].ID != "8" {
		t.Errorf("got %v", hits[:2])
	}
	check(t, errors.Join(m.Settle(t.Context()), m.Close()))
	must(flymem.Check(t.Context(), dir))
}
