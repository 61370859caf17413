package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/vecfile"
)

// hitFile is how the hits of searches go into the file of -o.
type hitFile struct {
	options vecfile.WriteOptions
	add     func(w *vecfile.Writer, c *chunk, i int, hits []flymem.Hit) error
}

func (a *app) hitFile(ctx context.Context, memory backend, k int) (hitFile, error) {
	info, err := memory.Info()
	k = max(min(k, info.Count), 1)
	switch format, _ := vecfile.OutputFormat(a.output); format {
	case "npy":
		return hitFile{a.writeOptions(slices.Repeat([]string{"id"}, k)...), idMatrix(k)}, err
	case "png":
		options := a.writeOptions("ids", "distances")
		options.Across = 1 + k
		return hitFile{options, hitPictures(ctx, memory, k)}, err
	}
	return hitFile{a.writeOptions("query", "rank", "id", "distance"), writeHitRows}, err
}

func writeHitRows(w *vecfile.Writer, c *chunk, i int, hits []flymem.Hit) error {
	head := []any{c.name(i), nil, nil, nil}
	for rank, hit := range hits {
		head[1], head[2], head[3] = rank+1, hit.ID, hit.Distance
		if err := w.WriteRow(head, nil, hit.Meta); err != nil {
			return err
		}
	}
	return nil
}

// idMatrix writes k ids for each query, with -1 where there are fewer hits.
func idMatrix(k int) func(*vecfile.Writer, *chunk, int, []flymem.Hit) error {
	row := make([]any, k)
	return func(w *vecfile.Writer, _ *chunk, _ int, hits []flymem.Hit) error {
		w.LeaveOut("distances")
		for j := range row {
			if j >= len(hits) {
				row[j] = -1
				continue
			}
			id := hits[j].ID
			n, err := strconv.ParseUint(id, 10, 63)
			if err != nil || id[0] == '0' && id != "0" {
				return fmt.Errorf("npy holds only numbers, and not the id %q; use .csv, .jsonl or .parquet", id)
			}
			row[j] = int64(n)
			if len(hits[j].Meta) > 0 {
				w.LeaveOut("metadata")
			}
		}
		return w.WriteRow(row, nil, nil)
	}
}

// hitPictures draws each query and then its k hits.
func hitPictures(ctx context.Context, memory backend, k int) func(*vecfile.Writer, *chunk, int, []flymem.Hit) error {
	return func(w *vecfile.Writer, c *chunk, i int, hits []flymem.Hit) error {
		return drawBeside(ctx, w, memory, c.records[i].Vector, hits, k)
	}
}

// drawBeside draws a vector and then k hits, with blanks where there are fewer. The sheet's head is two columns.
func drawBeside(ctx context.Context, w *vecfile.Writer, memory backend, first []float32, hits []flymem.Hit, k int) error {
	head := make([]any, 2)
	err := w.WriteRow(head, first, nil)
	for j := 0; j < k && err == nil; j++ {
		var record flymem.Record
		switch {
		case w.Full():
		case j < len(hits):
			record, err = memory.Get(ctx, hits[j].ID)
		default:
			record.Vector = slices.Repeat([]float32{float32(math.NaN())}, len(first))
		}
		if err == nil {
			err = w.WriteRow(head, record.Vector, record.Meta)
		}
	}
	return err
}
