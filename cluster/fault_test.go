package cluster

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flymem/flymem"
)

// TestFaultsLoseNothing is the short form of bench/run cluster --faults. Write n adds the record n and
// replaces the records last0 to last7, so a write that is lost or out of order shows.
func TestFaultsLoseNothing(t *testing.T) {
	t.Parallel()
	const shards, lasts = 2, 8
	ctx, s := t.Context(), startServers(t, 3)
	address, c := s.create("c", Spec{Shards: shards})
	var dirs [2 * shards]string
	var stops [2 * shards]func()
	for i := range dirs {
		dirs[i] = t.TempDir()
		stops[i] = startWorker(t, address, i%shards, dirs[i])
	}

	var acknowledged atomic.Int64
	var stopping atomic.Bool
	writing, failed := context.WithCancelCause(ctx)
	go func() {
		for n := int64(1); !stopping.Load() && writing.Err() == nil; n++ {
			records := []flymem.Record{{ID: strconv.FormatInt(n, 10), Vector: []float32{float32(n)}}}
			for i := range lasts {
				records = append(records, flymem.Record{ID: "last" + strconv.Itoa(i), Vector: records[0].Vector})
			}
			if err := c.Put(ctx, records...); err != nil {
				failed(err)
				return
			}
			acknowledged.Store(n)
			time.Sleep(5 * time.Millisecond)
		}
		failed(nil)
	}()
	resumes := func() {
		t.Helper()
		for target := acknowledged.Load() + 3; acknowledged.Load() < target; time.Sleep(5 * time.Millisecond) {
			check(t, context.Cause(writing))
		}
		floor := acknowledged.Load()
		if got := must(c.Get(ctx, "last0")).Vector[0]; got < float32(floor) {
			t.Fatalf("write %d is acknowledged, and a read gives %v", floor, got)
		}
	}

	resumes()
	stops[0]()
	resumes()
	leader := must(c.Status(ctx))[0].Leader
	s.stop(must(strconv.Atoi(strings.TrimPrefix(leader, "n"))))
	resumes()
	s.stopAll()
	stops[1]()
	s.startAll()
	stops[0], stops[1] = startWorker(t, address, 0, dirs[0]), startWorker(t, address, 1, dirs[1])
	resumes()
	stopping.Store(true)
	<-writing.Done()

	n := acknowledged.Load()
	want := map[string]flymem.Record{}
	for i := range n {
		id := strconv.FormatInt(i+1, 10)
		want[id] = flymem.Record{ID: id, Vector: []float32{float32(i + 1)}}
	}
	for i := range lasts {
		id := "last" + strconv.Itoa(i)
		want[id] = flymem.Record{ID: id, Vector: []float32{float32(n)}}
	}
	stops[0]()
	stops[1]()
	same(t, "records of the workers that ran throughout", everything(t, c.Records(ctx, flymem.RecordsOptions{})), want)
	stops[2]()
	stops[3]()
	startWorker(t, address, 0, dirs[0])
	startWorker(t, address, 1, dirs[1])
	same(t, "records of the workers that restarted", everything(t, c.Records(ctx, flymem.RecordsOptions{})), want)
}

func TestShardWithNoWorkerIsNamed(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	address, c := startServers(t, 1).create("c", Spec{Shards: 2})
	startWorker(t, address, 0, t.TempDir())
	check(t, c.Put(ctx, sampleRecords(1, 20, 2)...))
	c.patience = time.Millisecond
	hits, err := c.Search(ctx, []float32{1, 2}, flymem.SearchOptions{})
	if bad, ok := errors.AsType[*ShardError](err); hits != nil || !ok || bad.Shard != 1 || !bad.Temporary() || !errors.Is(err, ErrNoWorker) {
		t.Errorf("got %v, %v", hits, err)
	}
}

func TestPartialAnswersSayWhatTheyLack(t *testing.T) {
	t.Parallel()
	ctx, records := t.Context(), sampleRecords(1, 20, 2)
	address, writer := startServers(t, 1).create("c", Spec{Shards: 2})
	check(t, writer.Put(ctx, records...))
	stop := startWorker(t, address, 0, t.TempDir())
	var missing []int
	c := must(Connect(ctx, address, Options{Patience: time.Millisecond, Partial: func(e *ShardError) { missing = append(missing, e.Shard) }}))
	t.Cleanup(func() { check(t, c.Close()) })
	held := len(slices.DeleteFunc(slices.Clone(records), func(r flymem.Record) bool { return c.shardOf(r.ID) != 0 }))
	all := flymem.SearchOptions{K: len(records)}

	found := must(c.SearchBatch(ctx, vectorsOf(records[:2]), all))
	same(t, "hits and count", []int{len(found[0]), len(found[1]), must(c.Info()).Count}, []int{held, held, held})
	check(t, c.CheckWhere(ctx, "elsewhere == 1", nil))
	same(t, "shards left out", missing, []int{1, 1, 1})
	_, err := c.Recall(ctx, records[0].Vector, flymem.RecallOptions{})
	refused(t, err, "shard 1")

	stop()
	_, err = c.Search(ctx, records[0].Vector, all)
	refused(t, err, "shard 0")

	missing = nil
	startWorkers(t, address, 2)
	same(t, "hits once all are back", len(must(c.Search(ctx, records[0].Vector, all))), len(records))
	same(t, "shards left out", missing, []int(nil))
}
