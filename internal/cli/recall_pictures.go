package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/picture"
	"github.com/flymem/flymem/pictures"
	"github.com/flymem/flymem/vecfile"
)

// recallChunk answers the cues of a chunk. Pictures may have damage that is not marked.
func (a *app) recallChunk(ctx context.Context, memory backend, c *chunk, options flymem.RecallOptions) ([]flymem.Answer, error) {
	if c.layout.Picture.Width == 0 || a.layout.Picture.Width == 0 || options.Blend {
		return memory.RecallBatch(ctx, c.vectors(), options)
	}
	return memory.RecallPictures(ctx, c.vectors(), options)
}

// readCues is readChunks with the mask of --mask applied, if there is one. A picture is stretched
// over cues that are pictures. Otherwise the mask has one row, or one for each cue, and what is not 0
// in it is unknown.
func (a *app) readCues(ctx context.Context, path, mask string, use func(*chunk) error) error {
	if a.input.Flatten = false; mask == "" {
		return a.readChunks(ctx, path, "recalling", chunkRows, use)
	}
	if picture.IsFile(mask) && (a.isPicture(path) || a.arePictures([]string{path})) {
		a.input.Mask = mask
		return a.readChunks(ctx, path, "recalling", chunkRows, use)
	}
	var marks [][]bool
	err := a.readChunks(ctx, mask, "reading the mask", chunkRows, func(c *chunk) error {
		for _, record := range c.records {
			row := make([]bool, len(record.Vector))
			for j, value := range record.Vector {
				row[j] = value != 0
			}
			marks = append(marks, row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.readChunks(ctx, path, "recalling", chunkRows, func(c *chunk) error {
		for i, cue := range c.vectors() {
			if len(marks) != 1 && c.first+i >= len(marks) {
				return fmt.Errorf("%s: the mask has %s, and needs one, or one for each cue", mask, counted(len(marks), "row"))
			}
			row := marks[(c.first+i)%len(marks)]
			if len(row) != len(cue) {
				return fmt.Errorf("%s: the mask has %s, and a cue has %d", mask, counted(len(row), "value"), len(cue))
			}
			for j, marked := range row {
				if marked {
					cue[j] = float32(math.NaN())
				}
			}
		}
		return use(c)
	})
}

// restoresPicture reports whether the command gives one picture, and asks for one back.
func (a *app) restoresPicture(path string) bool {
	kind, _ := vecfile.OutputFormat(a.output)
	return kind == "png" && a.layout.Picture.Width > 0 && a.isPicture(path)
}

func (a *app) isPicture(path string) bool {
	if path != "-" {
		return picture.IsFile(path)
	}
	in := bufio.NewReader(a.stdin)
	a.stdin = in
	return picture.IsNext(in)
}

// restorePicture writes the picture that one cue recalls to the file of -o.
func (a *app) restorePicture(ctx context.Context, memory backend, cue string, answer flymem.Answer) error {
	if answer.Status == flymem.Unknown {
		return fmt.Errorf("%s is like no picture in the store, and only stored pictures can be restored, so nothing was written", cue)
	}
	shape := a.layout.Picture
	if _, hasFile := answer.Meta["file"]; !hasFile || answer.Meta["width"] == int64(shape.Width) && answer.Meta["height"] == int64(shape.Height) {
		return a.writeFile(ctx, a.writeOptions(), func(w *vecfile.Writer) error { return w.Write(vecfile.Record{Vector: answer.Vector}) })
	}
	if s, err := os.Stat(a.output); err == nil && slices.ContainsFunc([]any{answer.ID, answer.Meta["file"]}, func(path any) bool { return isFile(fmt.Sprint(path), s) }) {
		return fmt.Errorf("%s: the output would overwrite the original", a.output)
	}
	err := format.Save(a.output, func(file io.Writer) error { return pictures.WriteOriginal(ctx, file, memory, answer.ID) })
	if errors.Is(err, pictures.ErrGone) {
		return fmt.Errorf("%w; if it has been moved, add its folder again", err)
	}
	return err
}
