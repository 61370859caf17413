package experiment

import (
	"bytes"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlotSavesBothFormats(t *testing.T) {
	p := Plot{Title: "a <b> title", LogX: true, Lines: []Line{
		{Name: "measured", Points: []Point{{1, 2, 0.5}, {2, 3, 0}, {8, 4, 0.2}}},
		{Name: "published", Points: []Point{{1, 1, 0}, {8, 5, 0}}, Dashed: true},
	}}
	saved := func(name string) []byte {
		path := filepath.Join(t.TempDir(), name)
		if err := p.Save(path); err != nil {
			t.Fatal(err)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	if _, err := png.Decode(bytes.NewReader(saved("plot.PNG"))); err != nil {
		t.Error(err)
	}
	if svg := string(saved("plot.svg")); !strings.Contains(svg, "a &lt;b&gt; title") || !strings.Contains(svg, "published") {
		t.Error("the SVG lacks its title or legend")
	}
}

func TestBadPlotsLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	for name, p := range map[string]Plot{
		"plot.jpg": {},
		"nan.png":  {Lines: []Line{{Points: []Point{{1, math.NaN(), 0}}}}},
		"log.png":  {LogX: true, Lines: []Line{{Points: []Point{{0, 1, 0}, {1, 1, 0}}}}},
	} {
		if p.Save(filepath.Join(dir, name)) == nil {
			t.Errorf("%s was saved", name)
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
