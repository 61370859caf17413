// Command recall is flymem's side of recall.py. It uses the public API alone.
//
// It stores the rows of an npy file, and prints the seconds that its first recall takes. Then, for
// each request, a line of JSON on standard input, it recalls the rows of the file Cues one at a time
// on one thread, writes the vectors to the file Out as float32, and prints a line of JSON.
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
	"math"
	"os"
	"runtime"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	metric := flag.String("metric", "l2", "the metric")
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0), flymem.Options{Metric: flymem.Metric(*metric)}); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, rows string, options flymem.Options) error {
	vectors, err := vecfile.ReadRows(rows, vecfile.Options{})
	if err != nil {
		return err
	}
	records := make([]flymem.Record, len(vectors))
	for i, v := range vectors {
		records[i].Vector = v
	}
	memory, err := flymem.New(options)
	if err != nil {
		return err
	}
	if err := errors.Join(memory.Put(ctx, records...), memory.Settle(ctx)); err != nil {
		return err
	}

	runtime.GOMAXPROCS(1) // the garbage collector shares the one thread
	start := time.Now()
	if _, err := memory.Recall(ctx, vectors[0], flymem.RecallOptions{}); err != nil {
		return err
	}
	fmt.Println(time.Since(start).Seconds())
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			return err
		}
		if err := r.recall(ctx, memory); err != nil {
			return err
		}
	}
	return memory.Close()
}

// passes is how many times the cues are timed. The best counts.
const passes = 3

type request struct {
	Blend     bool
	Cues, Out string
}

type reply struct {
	IDs      []string
	Statuses []flymem.Status
	Seconds  float64
}

func (r request) recall(ctx context.Context, memory *flymem.Memory) error {
	cues, err := vecfile.ReadRows(r.Cues, vecfile.Options{})
	if err != nil {
		return err
	}
	answers, options := make([]flymem.Answer, len(cues)), flymem.RecallOptions{Blend: r.Blend}
	out := reply{Seconds: math.Inf(1)}
	for range passes {
		start := time.Now()
		for i, cue := range cues {
			if answers[i], err = memory.Recall(ctx, cue, options); err != nil {
				return err
			}
		}
		out.Seconds = min(out.Seconds, time.Since(start).Seconds())
	}

	vectors := make([]byte, 4*len(cues)*len(cues[0])) // zeros where the status is unknown
	for i, answer := range answers {
		out.IDs, out.Statuses = append(out.IDs, answer.ID), append(out.Statuses, answer.Status)
		for j, value := range answer.Vector {
			binary.LittleEndian.PutUint32(vectors[4*(i*len(cues[0])+j):], math.Float32bits(value))
		}
	}
	return errors.Join(os.WriteFile(r.Out, vectors, 0o600), json.NewEncoder(os.Stdout).Encode(out))
}
