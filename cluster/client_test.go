package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	natsd "github.com/nats-io/nats-server/v2/server"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/server"
)

var _ server.Memory = (*Client)(nil)

// writer is what the batches of a collection and of a store share.
type writer interface {
	Standardise([][]float32) error
	SetLayout(flymem.Layout) error
	Put(flymem.Record) error
	Delete(string)
	Commit() (flymem.Written, error)
}

func TestCollectionAnswersAsOneStore(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), startServers(t, 1)
	records := sampleRecords(1, 900, 8)
	queries := slices.Concat(vectorsOf(sampleRecords(2, 500, 8)), vectorsOf(records[:30]))
	queries[0], queries[1] = []float32{0, 1, 2, 3, 255, 0, 1, 2}, []float32{0, 1, 2, 3, 256, 0, -1, 2}
	var cues [][]float32
	for i, query := range queries[440:] {
		cue := slices.Clone(query)
		cue[i%8], cue[(i+3)%8] = float32(math.NaN()), cue[(i+3)%8]+float32(i%5*i%4)
		cues = append(cues, cue)
	}
	for metric, scaled := range map[flymem.Metric]bool{flymem.L2: true, flymem.Cosine: false, flymem.Dot: false} {
		address, c := s.create(string(metric), Spec{Shards: 3, Metric: metric, Model: "m"})
		startWorkers(t, address, 3)
		m := must(flymem.New(flymem.Options{Metric: metric, Model: "m"}))
		defer func() { must(0, m.Close()) }()
		same(t, "search of nothing", must(c.Search(ctx, queries[0], flymem.SearchOptions{})), must(m.Search(ctx, queries[0], flymem.SearchOptions{})))
		same(t, "recall of nothing", must(c.Recall(ctx, cues[0], flymem.RecallOptions{})), must(m.Recall(ctx, cues[0], flymem.RecallOptions{})))

		write := func(batch writer) string {
			if scaled {
				check(t, batch.Standardise(vectorsOf(records)))
			}
			for _, record := range slices.Concat(sampleRecords(3, 50, 8), records) {
				check(t, batch.Put(record))
			}
			batch.Delete("77")
			batch.Delete("absent")
			check(t, batch.SetLayout(flymem.Layout{Columns: strings.Split("abcdefgh", "")}))
			return fmt.Sprint(must(batch.Commit()))
		}
		same(t, "written", write(must(c.Begin(ctx))), write(must(m.Begin(ctx))))
		same(t, "deleted", must(c.Delete(ctx, "5", "5", "6", "77", "")), must(m.Delete(ctx, "5", "5", "6", "77", "")))
		same(t, "deleted by filter", must(c.DeleteWhere(ctx, "row > 880", nil)), must(m.DeleteWhere(ctx, "row > 880", nil)))

		c = connect(t, address)
		same(t, "info", must(c.Info()), must(m.Info()))
		same(t, "get", must(c.Get(ctx, "13")), must(m.Get(ctx, "13")))
		same(t, "records", everything(t, c.Records(ctx, flymem.RecordsOptions{})), everything(t, m.Records(ctx, flymem.RecordsOptions{})))
		where := `row in $rows or half > $half and half < $inf and odd == $odd and $tag in tags and at < $at`
		params := map[string]any{"rows": []int{1, 2}, "half": 20.5, "inf": math.Inf(1), "odd": true, "tag": "t1", "at": time.Unix(601, 6)}
		for i, options := range []flymem.SearchOptions{{}, {K: 40, NoMeta: true}, {Within: new(0.6)}, {Where: where, Params: params}} {
			options.Exact = true
			some := queries[min(i, 1)*515:] // the first take several requests
			same(t, fmt.Sprint(metric, " search ", options), must(c.SearchBatch(ctx, some, options)), must(m.SearchBatch(ctx, some, options)))
		}
		statuses := map[flymem.Status]bool{}
		for _, options := range []flymem.RecallOptions{{}, {Blend: true}, {Where: where, Params: params}} {
			options.Exact = true
			got := must(c.RecallBatch(ctx, cues, options))
			for i, want := range must(m.RecallBatch(ctx, cues, options)) {
				same(t, fmt.Sprint(metric, " recall ", i, options), got[i], want)
				statuses[want.Status] = true
			}
		}
		same(t, "statuses met", len(statuses), 3)
	}
}

func TestCollectionRefusesWhatOneStoreDoes(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	address, c := startServers(t, 1).create("c", Spec{Shards: 3, Metric: flymem.Cosine})
	startWorkers(t, address, 3)
	m := must(flymem.New(flymem.Options{Metric: flymem.Cosine}))
	defer func() { must(0, m.Close()) }()
	good, nan := []float32{1, 2}, float32(math.NaN())
	type memory interface {
		server.Memory
		CheckWhere(ctx context.Context, where string, params map[string]any) error
	}
	put := func(bad flymem.Record) func(memory) error {
		return func(m memory) error { return m.Put(ctx, flymem.Record{ID: "good", Vector: good}, bad) }
	}
	search := func(query []float32, options flymem.SearchOptions) func(memory) error {
		return func(m memory) error {
			_, err := m.SearchBatch(ctx, append(slices.Repeat([][]float32{good}, 3000), query), options)
			return err
		}
	}
	for _, m := range []memory{c, m} {
		check(t, m.Put(ctx, flymem.Record{ID: "a", Vector: good, Meta: map[string]any{"x": 1}}, flymem.Record{ID: "b", Vector: good, Meta: map[string]any{"y": 1}}))
		check(t, m.CheckWhere(ctx, "x == 1 or y == 1", nil))
	}
	for i, try := range []func(memory) error{
		put(flymem.Record{ID: "x", Vector: []float32{1}}), put(flymem.Record{ID: "x", Vector: []float32{0, 0}}),
		put(flymem.Record{ID: "x", Vector: []float32{1, nan}}), put(flymem.Record{ID: "\xff", Vector: good}),
		put(flymem.Record{ID: "x", Vector: good, Meta: map[string]any{"f": t}}),
		search([]float32{1}, flymem.SearchOptions{}), search([]float32{nan, 1}, flymem.SearchOptions{}),
		search(good, flymem.SearchOptions{K: -1}), search(good, flymem.SearchOptions{Accuracy: math.NaN()}),
		search(good, flymem.SearchOptions{Where: "x >"}), search(good, flymem.SearchOptions{Where: "x > $p", Params: map[string]any{"p": t}}),
		func(m memory) error { return m.CheckWhere(ctx, "x == 1 or y == 1 or z == 1", nil) },
		func(m memory) error { _, err := m.Recall(ctx, []float32{nan, nan}, flymem.RecallOptions{}); return err },
		func(m memory) error { _, err := m.Get(ctx, "good"); return err },
	} {
		got, want := try(c), try(m)
		if want == nil || fmt.Sprint(got) != want.Error() || errors.Is(got, flymem.ErrNotFound) != errors.Is(want, flymem.ErrNotFound) || fieldOf(got) != fieldOf(want) {
			t.Errorf("case %d: got %v in %q, want %v in %q", i, got, fieldOf(got), want, fieldOf(want))
		}
	}
	refused(t, c.Put(ctx, flymem.Record{Vector: good}), "needs an id")
	_, err := c.Search(context.WithValue(ctx, allowance.Key{}, &allowance.Allowance{Limit: 1}), good, flymem.SearchOptions{})
	same(t, "over the allowance", errors.Is(err, allowance.ErrSpent), true)
	_, err = c.Search(ctx, good, flymem.SearchOptions{Where: "x == $p", Params: map[string]any{"p": strings.Repeat("p", 20_000)}})
	refused(t, err, "max_payload")
	same(t, "field at fault", fieldOf(err), "where")
}

func fieldOf(err error) string {
	if bad, ok := errors.AsType[*flymem.FieldError](err); ok {
		return bad.Field
	}
	return ""
}

func TestFirstWriteFixesTheShape(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	address, c := startServers(t, 1).create("c", Spec{})
	startWorkers(t, address, 1)
	other := connect(t, address)
	longer, unscaled, first := must(other.Begin(ctx)), must(other.Begin(ctx)), must(c.Begin(ctx))
	check(t, longer.Put(flymem.Record{ID: "longer", Vector: []float32{1, 2, 3}}))
	check(t, unscaled.Put(flymem.Record{ID: "unscaled", Vector: []float32{1, 2}}))
	check(t, first.Standardise([][]float32{{0, 0}, {4, 6}}))
	check(t, first.Put(flymem.Record{ID: "first", Vector: []float32{1, 2}}))
	must(first.Commit())
	_, err := longer.Commit()
	refused(t, err, "3 dimensions")
	_, err = unscaled.Commit()
	refused(t, err, "other scales")
	same(t, "count", must(connect(t, address).Info()).Count, 1)
}

func TestRecordLargerThanAMessage(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	address, c := startServers(t, 1).create("c", Spec{})
	record := flymem.Record{ID: "big", Vector: []float32{1}, Meta: map[string]any{"text": strings.Repeat("é", 100_000)}}
	check(t, c.Put(ctx, record))
	startWorkers(t, address, 1)
	same(t, "get", must(c.Get(ctx, "big")), record)
	same(t, "hit", must(c.Search(ctx, record.Vector, flymem.SearchOptions{})), []flymem.Hit{{ID: "big", Meta: record.Meta}})
}

func TestCreate(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), startServers(t, 1)
	address, c := s.create("c", Spec{})
	if err := Create(ctx, address, Spec{Replicas: 1}, Options{}); !errors.Is(err, ErrExists) {
		t.Errorf("creating it again gives %v", err)
	}
	if _, err := Connect(ctx, s.address("absent"), Options{}); !errors.Is(err, ErrNoCollection) {
		t.Errorf("connecting to nothing gives %v", err)
	}
	refused(t, Create(ctx, s.address("d"), Spec{}, Options{}), "in no cluster")
	refused(t, Create(ctx, s.address("d"), Spec{Shards: -1}, Options{}), "number of shards")
	refused(t, Work(ctx, address, 1, t.TempDir(), WorkerOptions{}), "from 0 to 0")
	startWorkers(t, address, 1)
	if status := must(c.Status(ctx))[0]; !status.Durable || status.Err != nil {
		t.Errorf("the shipped configuration has the status %+v", status)
	}
	lax := startServers(t, 1, func(o *natsd.Options) { o.SyncAlways = false })
	if err := Create(ctx, lax.address("c"), Spec{Replicas: 1}, Options{}); !errors.Is(err, ErrNotDurable) {
		t.Errorf("a server that does not sync gives %v", err)
	}
}

func TestServersMayBeWholeURLs(t *testing.T) {
	for whole, short := range map[string]string{"nats://a:1,nats://b:2/c": "nats://a:1,b:2/c", "tls://u:p@a,tls://u:p@b/c": "tls://u:p@a,b/c"} {
		same(t, whole, must(parseAddress(whole)), must(parseAddress(short)))
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	t.Parallel()
	hosts := startServers(t, 1).hosts
	for address, cause := range map[string]string{
		"nats://flymem:secret@" + hosts + "/c":        "Authorization",
		"nats://flymem:secret/,@x@" + hosts + "/c":    "Authorization",
		"nats://secret@" + freeAddresses(1)[0] + "/c": "no servers",
		"nats://flymem:secret%@" + hosts + "/c":       "%25",
		"nats://flymem:secret@" + hosts:               "HOST:PORT/NAME",
		"nats://flymem:secret@/c":                     "HOST:PORT/NAME",
		"nats://flymem:secret/c":                      "HOST:PORT/NAME",
		"nats://flymem:secret@" + hosts + "/a.b":      "name has",
	} {
		_, err := Connect(t.Context(), address, Options{})
		if refused(t, err, cause); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%v holds the password", err)
		}
	}
}
