package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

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
	original, hasFile := answer.Meta["file"].(string)
	if output, err := os.Stat(a.output); err == nil && (isFile(answer.ID, output) || isFile(original, output)) {
		return fmt.Errorf("%s: the output would overwrite the original", a.output)
	}
	keptPixels := answer.Meta["width"] == int64(shape.Width) && answer.Meta["height"] == int64(shape.Height)
	if !hasFile || keptPixels {
		return a.writeFile(ctx, a.writeOptions(), func(w *vecfile.Writer) error { return w.Write(vecfile.Record{Vector: answer.Vector}) })
	}
	err := format.Save(a.output, func(file io.Writer) error { return pictures.WriteOriginal(ctx, file, memory, answer.ID) })
	if errors.Is(err, pictures.ErrGone) {
		return fmt.Errorf("%w; if it has been moved, add its folder again", err)
	}
	return err
}
