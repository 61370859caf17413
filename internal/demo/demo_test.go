package demo

import (
	"bytes"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flymem/flymem"
)

func TestShow(t *testing.T) {
	show, err := Run(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}

	t.Run("answers", func(t *testing.T) {
		for i, trial := range show.Trials {
			want := []flymem.Status{flymem.Match, flymem.Ambiguous}
			if trial.Source == "" {
				want = []flymem.Status{flymem.Unknown}
			}
			if i < panelsAcross {
				want = want[:1]
			}
			answer := trial.Answer
			if !slices.Contains(want, answer.Status) || answer.Status == flymem.Match && answer.ID != trial.Source {
				t.Errorf("%s: %s %q", trial.Name(), answer.Status, answer.ID)
			}
		}
		if show.Stored < 2000 || len(show.Hits) != len(script)-1 {
			t.Errorf("%d glyphs and %d hits", show.Stored, len(show.Hits))
		}
	})

	t.Run("text", func(t *testing.T) {
		colour := regexp.MustCompile("\x1b\\[[0-9;]*m")
		for _, shades := range []bool{false, true} {
			text := string(show.AppendText(nil, shades))
			if colour.MatchString(text) != shades || !strings.Contains(text, show.Hits[0].ID) {
				t.Errorf("with shades %v:\n%s", shades, text)
			}
			for line := range strings.Lines(colour.ReplaceAllString(text, "")) {
				if utf8.RuneCountInString(line) > 80 {
					t.Errorf("too wide: %s", line)
				}
			}
		}
	})

	t.Run("sheet", func(t *testing.T) {
		var file bytes.Buffer
		if err := show.WritePNG(&file); err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(&file)
		if err != nil {
			t.Fatal(err)
		}
		bounds := picture.Bounds()
		for y := bounds.Max.Y - margin/2; y < bounds.Max.Y; y++ {
			for x := range bounds.Dx() {
				if picture.At(x, y) != paper {
					t.Fatalf("the sheet is too short: (%d, %d) is drawn on", x, y)
				}
			}
		}
	})
}
