// Command runner is flymem's side of the benchmark. It uses the public API alone, and is driven
// by search.py, which counts the hits for flymem and its peers alike.
//
// It stores the rows of an npy file and prints the seconds that took. Then, for each request,
// a line of JSON on standard input, it searches for the rows of the file Queries one at a time,
// writes the ids found to the file Out as int32, and prints the seconds that the searches took.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	metric := flag.String("metric", "l2", "the metric")
	dir := flag.String("store", "", "keep the store in this empty folder, not in RAM")
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0), *dir, flymem.Options{Metric: flymem.Metric(*metric)}); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, rows, dir string, options flymem.Options) error {
	vectors, err := vecfile.ReadRows(rows, vecfile.Options{})
	if err != nil {
		return err
	}
	records := make([]flymem.Record, len(vectors))
	for i, v := range vectors {
		records[i].Vector = v
	}
	start := time.Now()
	var memory *flymem.Memory
	if dir == "" {
		memory, err = flymem.New(options)
	} else {
		memory, err = flymem.Open(dir, options)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(memory.Put(ctx, records...), memory.Settle(ctx)); err != nil {
		return err
	}
	fmt.Println(time.Since(start).Seconds())

	runtime.GOMAXPROCS(1) // the garbage collector shares the one thread
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			return err
		}
		if err := r.search(ctx, memory); err != nil {
			return err
		}
	}
	return memory.Close()
}

type request struct {
	Accuracy     float64
	K            int
	Queries, Out string
}

func (r request) search(ctx context.Context, memory *flymem.Memory) error {
	queries, err := vecfile.ReadRows(r.Queries, vecfile.Options{})
	if err != nil {
		return err
	}
	found, options := make([][]flymem.Hit, len(queries)), flymem.SearchOptions{K: r.K, Accuracy: r.Accuracy}
	start := time.Now()
	for i, query := range queries {
		if found[i], err = memory.Search(ctx, query, options); err != nil {
			return err
		}
	}
	seconds := time.Since(start).Seconds()

	var ids []byte
	for _, hit := range slices.Concat(found...) {
		row, err := strconv.Atoi(hit.ID)
		if err != nil {
			return err
		}
		ids = binary.LittleEndian.AppendUint32(ids, uint32(row))
	}
	if err := os.WriteFile(r.Out, ids, 0o600); err != nil {
		return err
	}
	fmt.Println(seconds)
	return nil
}
