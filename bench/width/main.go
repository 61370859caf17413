// Command width is the Go side of width.py. It takes a folder of inputs and one for a store. For each
// line of standard input, which names a job, it does the job and prints the seconds that took.
// If a file name follows the job's, it repeats the job for two seconds and writes a CPU profile there.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strconv"
	"strings"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/experiment"
	"github.com/flymem/flymem/fill"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/vecfile"
)

type (
	inputs map[string][][]float32
	jobs   map[string]func()
)

func main() {
	ctx, folder, in := context.Background(), os.Args[1], inputs{}
	var options flymem.Options
	must.Do(json.Unmarshal(must.Get(os.ReadFile(filepath.Join(folder, "case.json"))), &options))
	for _, path := range must.Get(filepath.Glob(filepath.Join(folder, "*.npy"))) {
		in[strings.TrimSuffix(filepath.Base(path), ".npy")] = must.Get(vecfile.ReadRows(path, vecfile.Options{}))
	}
	memory := must.Get(flymem.Open(os.Args[2], options))
	all := storeJobs(ctx, in, memory)
	if in["patterns"] != nil {
		all = modelJobs(ctx, in)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		job, file, profiled := strings.Cut(lines.Text(), " ")
		start := time.Now()
		switch {
		case !profiled:
			all[job]()
		case job == "add": // each time to a new store
			records := recordsOf(in)
			profile(file, func() {
				other := must.Get(flymem.Open(os.Args[2]+"-new", options))
				must.Do(errors.Join(other.Put(ctx, records...), other.Close(), os.RemoveAll(os.Args[2]+"-new")))
			})
		default:
			profile(file, all[job])
		}
		fmt.Println(time.Since(start).Seconds())
	}
	must.Do(memory.Close())
}

func profile(path string, job func()) {
	file := must.Get(os.Create(path))
	must.Do(pprof.StartCPUProfile(file))
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		job()
	}
	pprof.StopCPUProfile()
	must.Do(file.Close())
}

func recordsOf(in inputs) []flymem.Record {
	records := make([]flymem.Record, len(in["rows"]))
	for i, row := range in["rows"] {
		records[i] = flymem.Record{Vector: row, Meta: map[string]any{"shelf": i % 20}}
	}
	return records
}

func storeJobs(ctx context.Context, in inputs, memory *flymem.Memory) jobs {
	records, doomed := recordsOf(in), 0
	return jobs{
		"add": func() { must.Do(memory.Put(ctx, records...)) },
		"search": func() {
			for _, query := range in["few"] {
				must.Get(memory.Search(ctx, query, flymem.SearchOptions{}))
			}
		},
		"batch":  func() { must.Get(memory.SearchBatch(ctx, in["queries"], flymem.SearchOptions{})) },
		"exact":  func() { must.Get(memory.SearchBatch(ctx, in["few"], flymem.SearchOptions{Exact: true})) },
		"filter": func() { must.Get(memory.SearchBatch(ctx, in["few"], flymem.SearchOptions{Where: "shelf == 3"})) },
		"recall": func() { must.Get(memory.RecallBatch(ctx, in["cues"], flymem.RecallOptions{})) },
		"blend":  func() { must.Get(memory.RecallBatch(ctx, in["strangers"], flymem.RecallOptions{Blend: true})) },
		"get": func() {
			for id := range 100 {
				must.Get(memory.Get(ctx, strconv.Itoa(id)))
			}
		},
		"export": func() {
			for record, err := range memory.Records(ctx, flymem.RecordsOptions{}) {
				must.Get(record, err)
			}
		},
		"dupes": func() { must.Get(memory.Dupes(ctx, flymem.DupesOptions{})) },
		"delete": func() {
			must.Get(memory.Delete(ctx, strconv.Itoa(doomed)))
			doomed++
		},
	}
}

func modelJobs(ctx context.Context, in inputs) jobs {
	rows := in["rows"]
	table, labels := make([][]float64, len(rows)), make([]string, len(rows))
	for i := range rows {
		labels[i] = fmt.Sprint(in["labelled"][i][0])
		for _, v := range in["table"][i] {
			table[i] = append(table[i], float64(v))
		}
	}
	circuit := func() *flyhash.Circuit {
		return must.Get(flyhash.New(len(rows[0]), flyhash.Options{Cells: 4096, Winners: 64}))
	}
	hash := func() []flyhash.Tag { return must.Get(circuit().HashBatch(ctx, rows, flyhash.HashOptions{})) }
	var network *hopfield.Network
	return jobs{
		"fill": func() {
			model := must.Get(fill.Learn(ctx, table, fill.Options{}))
			_, _, err := model.Fill(ctx, table)
			must.Do(err)
			must.Do(model.Close())
		},
		"hash":   func() { hash() },
		"unhash": func() { must.Get(must.Get(circuit().Inverse(ctx)).GuessBatch(ctx, hash(), 0)) },
		"novelty": func() {
			filter := must.Get(flyhash.NewFilter(must.Get(flyhash.NewFilterCircuit(flyhash.Responses, 0)), flyhash.FilterOptions{}))
			must.Get(filter.ObserveBatch(ctx, must.Get(must.Get(flyhash.NewReceptors(rows, 0)).Respond(ctx, rows, 0)), 0))
		},
		"classify": func() {
			receptors := must.Get(flyhash.NewReceptors(rows, 0))
			classifier := must.Get(flyhash.NewClassifier(must.Get(flyhash.NewClassifierCircuit(flyhash.Responses, 0)), flyhash.ClassifierOptions{}))
			must.Do(classifier.Train(ctx, must.Get(receptors.Respond(ctx, rows, 0)), labels, 0))
			must.Get(classifier.Predict(ctx, must.Get(receptors.Respond(ctx, in["few"], 0)), 0))
		},
		"train": func() {
			network = must.Get(hopfield.New(len(rows[0]), hopfield.Options{}))
			must.Do(network.Store(ctx, in["patterns"]))
		},
		"restore": func() { must.Get(network.RecallAll(ctx, in["noisy"], hopfield.RecallOptions{})) },
		"capacity": func() {
			must.Get(experiment.Capacity(ctx, experiment.CapacityOptions{
				Units: len(rows), Rules: []hopfield.Options{{Rule: hopfield.Hebb}},
				Loads: []float64{0.05, 0.1, 0.15}, Noises: []float64{0.1}, Networks: 2,
			}))
		},
	}
}
