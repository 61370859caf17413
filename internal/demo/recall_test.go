package demo

import (
	"bytes"
	"flag"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/flymem/flymem"
)

var recallSheet = flag.String("recall-sheet", "", "draw the picture in docs/recall.md to this file")

// TestRecallBeatsFillAndSearch checks what the picture in docs/recall.md shows.
func TestRecallBeatsFillAndSearch(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	records, err := glyphs()
	check(err)
	vectors, means := map[string][]float32{}, make([]float32, side*side)
	for _, record := range records {
		vectors[record.ID] = record.Vector
		for j, ink := range record.Vector {
			means[j] += ink / float32(len(records))
		}
	}
	withheld := []string{"a Bold", "S Italic", "8 Mono Bold", "k Bold Italic", "B Regular", "e Mono"}
	memory, err := flymem.New(flymem.Options{})
	check(err)
	defer func() { check(memory.Close()) }()
	check(memory.Put(ctx, slices.DeleteFunc(records, func(r flymem.Record) bool { return slices.Contains(withheld, r.ID) })...))

	var cues, searched, recalled []panel
	wrong := 0
	for i, id := range []string{"R Bold", "Ж Mono Bold", "g Bold Italic", "ß Regular", "& Bold", "E Bold"} {
		damage := []damage{lowerHalf, leftHalf, scattered, upperHalf, scattered, upperHalf}[i]
		cue := damage.cue(random, vectors[id])
		answer, err := memory.Recall(ctx, cue, flymem.RecallOptions{})
		check(err)
		if answer.Distance != 0 || answer.Status == flymem.Match && answer.ID != id {
			t.Errorf("%s, %s, gave %s %s", id, damage.name, answer.Status, answer.ID)
		}
		filled := slices.Clone(cue)
		for j, ink := range cue {
			if isHidden(ink) {
				filled[j] = means[j]
			}
		}
		hits, err := memory.Search(ctx, filled, flymem.SearchOptions{K: 1, Exact: true})
		check(err)
		if hits[0].ID != id {
			wrong++
		}
		cues = append(cues, panel{ink: cue, caption: damage.name, detail: "from " + id})
		searched = append(searched, panel{ink: vectors[hits[0].ID], caption: hits[0].ID})
		recalled = append(recalled, answerPanel(answer))
	}
	if wrong < 3 {
		t.Errorf("filling and searching got only %d wrong", wrong)
	}

	var gapped, blended []panel
	half := hiding("half hidden", func(random *rand.Rand, _, _ int) bool { return random.Float32() < 0.5 })
	for _, id := range withheld {
		cue := half.cue(random, vectors[id])
		answer, err := memory.Recall(ctx, cue, flymem.RecallOptions{Blend: true})
		check(err)
		var ours, theirs float32
		for j, ink := range answer.Vector {
			if truth := vectors[id][j]; isHidden(cue[j]) {
				ours, theirs = ours+(ink-truth)*(ink-truth), theirs+(means[j]-truth)*(means[j]-truth)
			}
		}
		if ours >= theirs/2 {
			t.Errorf("the %s blend of %s has a squared error of %v, and the means one of %v", answer.Status, id, ours, theirs)
		}
		gapped, blended = append(gapped, panel{ink: cue, caption: id}), append(blended, panel{ink: answer.Vector})
	}
	if *recallSheet == "" {
		return
	}

	page, err := newSheet(2*margin+len(cues)*(tile+gap)-gap, 12*tile)
	check(err)
	page.y -= 2 * lineHeight
	page.writeHeading("Cues", "Parts of stored glyphs. Blue pixels are unknown.")
	page.drawPanels(cues)
	page.writeHeading("Fill and search", "What a vector index can do: put each pixel's mean in the gaps, and find the nearest.")
	page.drawPanels(searched)
	page.y -= lineHeight
	page.writeHeading("Recall", "The nearest over the known pixels alone.")
	page.drawPanels(recalled)
	page.writeHeading("Blend", "These glyphs were never stored. Their gaps are filled from others like them.")
	page.drawPanels(gapped)
	page.y -= lineHeight
	page.drawArrows(len(gapped))
	page.drawPanels(blended)
	var picture bytes.Buffer
	check(png.Encode(&picture, page.SubImage(image.Rect(0, 0, page.Rect.Dx(), page.y))))
	check(os.WriteFile(*recallSheet, picture.Bytes(), 0o600))
}
