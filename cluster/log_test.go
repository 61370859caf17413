package cluster

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flymem/flymem"
)

func TestLateRetryDoesNothing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	address, c := startServers(t, 1).create("c", Spec{})
	stop := startWorker(t, address, 0, t.TempDir())
	check(t, c.Put(ctx, flymem.Record{ID: "gone", Vector: []float32{1}}))
	put := must(must(c.stream(ctx, c.logName(0))).GetMsg(ctx, 1)).Data
	other := connect(t, address)
	same(t, "deleted", must(other.Delete(ctx, "gone")), 1)
	must(other.Snapshot(ctx))
	stop()

	// NATS is given no message ids, so it takes the copy as it would after its duplicate window.
	same(t, "place of the copy", must(c.publish(ctx, 0, answerWait, nil, put)), uint64(3))
	startWorker(t, address, 0, t.TempDir())
	same(t, "count", must(connect(t, address).Info()).Count, 0)
}

func TestSnapshotTrimsAndRestores(t *testing.T) {
	t.Parallel()
	ctx, records := t.Context(), sampleRecords(1, 3000, 8)
	address, c := startServers(t, 1).create("c", Spec{})
	behind := t.TempDir()
	stop := startWorker(t, address, 0, behind)
	same(t, "snapshot of nothing", must(c.Snapshot(ctx)), []Snapshot{{}})
	check(t, c.Put(ctx, records[:1000]...))
	first := must(c.Snapshot(ctx))[0]
	stop()

	stop = startWorker(t, address, 0, t.TempDir())
	abandoned, open := must(c.Begin(ctx)), must(c.Begin(ctx))
	for _, record := range sampleRecords(2, 1000, 8) {
		check(t, abandoned.Put(record))
	}
	abandoned.Abort()
	beforeOpen := must(c.Status(ctx))[0].Last
	for _, record := range records[2000:] {
		check(t, open.Put(record))
	}
	check(t, c.Put(ctx, records[1000:2000]...))
	second := must(c.Snapshot(ctx))[0]
	status := must(c.Status(ctx))[0]
	kept := status.Last - status.Entries + 1
	if status.Count != 2000 || status.Snapshot != second || second.Entry <= first.Entry || kept <= first.Entry+1 || kept > beforeOpen+20 {
		t.Errorf("after the snapshots %v and %v, with a batch open since %d, the status is %+v", first, second, beforeOpen, status)
	}
	same(t, "objects kept", len(must(must(c.js.ObjectStore(ctx, c.bucketName())).List(ctx))), 1)
	same(t, "added", must(open.Commit()).Added, 1000)
	stop()

	want := map[string]flymem.Record{}
	for _, record := range records {
		want[record.ID] = record
	}
	for _, dir := range []string{behind, t.TempDir()} {
		stop := startWorker(t, address, 0, dir)
		same(t, "records", everything(t, c.Records(ctx, flymem.RecordsOptions{})), want)
		stop()
	}
}

func TestWorkerStopsAtDamage(t *testing.T) {
	t.Parallel()
	ctx, s, record := t.Context(), startServers(t, 1), flymem.Record{ID: "a", Vector: []float32{1}}
	damaged := func(address, cause string) {
		t.Helper()
		err := Work(ctx, address, 0, t.TempDir(), WorkerOptions{})
		if refused(t, err, cause); !errors.Is(err, flymem.ErrDamaged) {
			t.Errorf("%v is not ErrDamaged", err)
		}
	}
	address, c := s.create("gap", Spec{})
	check(t, errors.Join(c.Put(ctx, record), c.Put(ctx, record)))
	check(t, must(c.stream(ctx, c.logName(0))).Purge(ctx, jetstream.WithPurgeSequence(2)))
	damaged(address, "entry 1 is missing")

	address, c = s.create("flipped", Spec{})
	message := entry{kind: commitEntry, batch: batchID{1, 1}, data: appendFrame(nil, "a", nil, record.Vector)}.encode()
	message[len(message)-1]++
	must(c.publish(ctx, 0, answerWait, nil, message))
	damaged(address, "checksum")

	address, c = s.create("snapshot", Spec{})
	dir := t.TempDir()
	stop := startWorker(t, address, 0, dir)
	check(t, errors.Join(c.Put(ctx, record), c.Put(ctx, record)))
	must(c.Snapshot(ctx))
	stop()
	bucket := must(c.js.ObjectStore(ctx, c.bucketName()))
	name := must(bucket.List(ctx))[0].Name
	archive := must(bucket.GetBytes(ctx, name))
	archive[512+30]++ // in the first file, the log
	must(bucket.PutBytes(ctx, name, archive))
	damaged(address, "snapshot 0-2-")

	refused(t, Work(ctx, s.address("gap"), 0, dir, WorkerOptions{}), "belongs to something else")
}

func TestTokenCarriesWritesToAnotherClient(t *testing.T) {
	t.Parallel()
	s := startServers(t, 1)
	address, c := s.create("c", Spec{Shards: 2})
	other := connect(t, address)
	check(t, c.Put(t.Context(), sampleRecords(1, 20, 2)...))
	check(t, other.Await(c.Token()))
	same(t, "entries awaited", other.horizon(), []uint64{1, 1})
	_, foreign := s.create("d", Spec{Shards: 2})
	refused(t, foreign.Await(c.Token()), "not one of this collection")
}

func TestLedger(t *testing.T) {
	l, now := newLedger("log"), time.Unix(1e9, 0)
	note := func(kind entryKind, writer, number uint64, pieces ...uint64) bool {
		l = must(decodeLedger(l.encode(), "log"))
		return l.note(entry{kind: kind, batch: batchID{writer, number}, pieces: pieces}, now)
	}
	same(t, "commits", []bool{
		note(pieceEntry, 1, 1), note(commitEntry, 1, 1, 1), note(commitEntry, 1, 1, 1), note(pieceEntry, 1, 1),
		note(commitEntry, 1, 3), note(commitEntry, 1, 2), note(pieceEntry, 2, 1), note(commitEntry, 3, 1),
	}, []bool{false, true, false, false, true, false, false, true})
	same(t, "first entry needed", l.needed(), uint64(7))
	now = now.Add(batchLife + time.Second)
	same(t, "commit of expired pieces", note(commitEntry, 2, 1, 7), false)
	same(t, "first entry needed", l.needed(), uint64(9))
	for writer := range uint64(rememberedWriters - 1) {
		l.note(entry{kind: commitEntry, batch: batchID{100 + writer, 1}}, now)
	}
	same(t, "writers remembered", slices.Sorted(maps.Keys(l.last))[:2], []uint64{2, 100})
}
