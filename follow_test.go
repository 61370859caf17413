package flymem_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flymem/flymem"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("never saw %s", what)
		}
	}
}

// replaceStore puts a new store, which fill writes, in the place of dir.
func replaceStore(t *testing.T, dir string, options flymem.Options, fill func(*flymem.Memory)) {
	t.Helper()
	m := must(flymem.Open(dir+".new", options))
	fill(m)
	check(t, m.Close())
	if err := os.RemoveAll(dir); err != nil {
		t.Skip("this system cannot remove a store that is open")
	}
	check(t, os.Rename(dir+".new", dir))
}

func TestReaderFollowsARebuiltStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "s")
	rebuild := func(options flymem.Options, dim int, owners ...string) {
		replaceStore(t, dir, options, func(m *flymem.Memory) {
			batch := records(clusters(1, len(owners), dim, 1, 0))
			for i, owner := range owners {
				batch[i].Meta = meta{"owner": owner}
			}
			check(t, m.Put(t.Context(), batch...))
		})
	}
	rebuild(flymem.Options{}, 8, "zoe", "li")
	reader := must(flymem.Open(dir, flymem.Options{ReadOnly: true}))
	defer func() { check(t, reader.Close()) }()
	matching(t, reader, `owner == "zoe"`, nil)
	must(reader.Recall(t.Context(), make([]float32, 8), flymem.RecallOptions{}))

	rebuild(flymem.Options{}, 2, "li", "zoe")
	eventually(t, "the new store", func() bool { return must(reader.Info()).Dim == 2 })
	if got := matching(t, reader, `owner == "zoe"`, nil); !slices.Equal(got, []string{"1"}) {
		t.Errorf("zoe owns %v", got)
	}
	if answer := must(reader.Recall(t.Context(), must(reader.Get(t.Context(), "1")).Vector, flymem.RecallOptions{})); answer.ID != "1" {
		t.Errorf("recalled %+v", answer)
	}

	rebuild(flymem.Options{Metric: flymem.Cosine}, 2, "li")
	eventually(t, "the new metric", func() bool { return must(reader.Info()).Metric == flymem.Cosine })
	if _, err := reader.Search(t.Context(), []float32{1, 1}, flymem.SearchOptions{}); err == nil || !strings.Contains(err.Error(), "replaced") {
		t.Errorf("a search under the old metric gave %v", err)
	}

	check(t, os.RemoveAll(dir))
	eventually(t, "an error from Settle", func() bool { return reader.Settle(t.Context()) != nil })
}

func TestReaderFiltersARestoredStore(t *testing.T) {
	dir, saved := filepath.Join(t.TempDir(), "s"), filepath.Join(t.TempDir(), "saved")
	m := must(flymem.Open(dir, flymem.Options{}))
	check(t, m.Put(t.Context(), records(clusters(1, 5, 2, 1, 0))...))
	check(t, m.Compact(t.Context()))
	check(t, m.Backup(t.Context(), saved))
	must(m.Delete(t.Context(), "0"))
	check(t, m.Close())
	reader := must(flymem.Open(dir, flymem.Options{ReadOnly: true}))
	defer func() { check(t, reader.Close()) }()
	matching(t, reader, "not hidden", nil)

	check(t, os.Rename(saved, dir+".new"))
	replaceStore(t, dir, flymem.Options{}, func(m *flymem.Memory) { must(m.Delete(t.Context(), "1")) })
	eventually(t, "the restored record", func() bool { _, err := reader.Get(t.Context(), "0"); return err == nil })
	if got := matching(t, reader, "not hidden", nil); !slices.Equal(got, []string{"0", "2", "3", "4"}) {
		t.Errorf("got %v", got)
	}
}
