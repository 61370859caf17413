package demo

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/flymem/flymem"
)

// Memory returns a new memory of the glyphs, as pictures with their character and font as metadata.
func Memory(ctx context.Context, threads int) (*flymem.Memory, error) {
	records, err := glyphs()
	if err != nil {
		return nil, err
	}
	memory, err := flymem.New(flymem.Options{Threads: threads})
	if err != nil {
		return nil, err
	}
	if err := putPictures(ctx, memory, records); err != nil {
		return nil, cmp.Or(err, memory.Close())
	}
	return memory, nil
}

func putPictures(ctx context.Context, memory *flymem.Memory, records []flymem.Record) error {
	batch, err := memory.Begin(ctx)
	if err != nil {
		return err
	}
	defer batch.Abort()
	for _, record := range records {
		character, font, _ := strings.Cut(record.ID, " ")
		record.Meta = map[string]any{"character": character, "font": font}
		for i, ink := range record.Vector {
			record.Vector[i] = float32(math.Round(255 * float64(1-ink))) // as a picture file has it: black on white
		}
		if err := batch.Put(record); err != nil {
			return err
		}
	}
	if err := batch.SetLayout(flymem.Layout{Picture: flymem.Picture{Width: side, Height: side, Channels: 1}}); err != nil {
		return err
	}
	_, err = batch.Commit()
	return err
}
