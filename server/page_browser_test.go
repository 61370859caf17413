//go:build browser

package server_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/server"
)

// pageOver returns the handler of a server that holds some records.
func pageOver(t *testing.T, options server.Options, layout flymem.Layout, records ...flymem.Record) http.Handler {
	t.Helper()
	return server.New(laidOut(t, layout, records...), options)
}

func laidOut(t *testing.T, layout flymem.Layout, records ...flymem.Record) *flymem.Memory {
	t.Helper()
	memory, err := flymem.New(flymem.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := memory.Close(); err != nil {
			t.Error(err)
		}
	})
	batch, err := memory.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		err = cmp.Or(err, batch.Put(record))
	}
	err = cmp.Or(err, batch.SetLayout(layout))
	if _, committing := batch.Commit(); cmp.Or(err, committing) != nil {
		t.Fatal(err, committing)
	}
	return memory
}

// speckles returns a server of 60 random pictures, "p0" to "p59", and of "twin", which is "p1" but for its last pixel.
func speckles(t *testing.T, options server.Options) http.Handler {
	t.Helper()
	var records []flymem.Record
	for i := range uint64(60) {
		records = append(records, flymem.Record{ID: fmt.Sprint("p", i), Vector: coinFlips(i, 64), Meta: map[string]any{"number": i}})
	}
	twin := coinFlips(1, 64)
	twin[63] = 1 - twin[63]
	records = append(records, flymem.Record{ID: "twin", Vector: twin})
	return pageOver(t, options, flymem.Layout{Picture: flymem.Picture{Width: 8, Height: 8, Channels: 1}}, records...)
}

// speckle returns one of the speckles as [tab.lit] would.
func speckle(number uint64) string {
	var rows strings.Builder
	for i, v := range coinFlips(number, 64) {
		rows.WriteByte(".#"[int(v)])
		if i%8 == 7 {
			rows.WriteByte('\n')
		}
	}
	return rows.String()
}

func TestBrowserBrowses(t *testing.T) {
	b := openTab(t, speckles(t, server.Options{}))
	b.visit("/")
	b.see("#range", "1 to 48")
	b.see("#summary", "61 records · 8 × 8 pixels")
	b.wantLit(`#records [data-id="p7"] canvas`, speckle(7))

	b.click(`#records [data-id="p1"]`)
	b.see("#neighbours li:first-child", "twin\n1")
	b.wantLit("#chosen canvas", speckle(1))
	b.click("#later")
	b.see("#range", "49 to 61")

	b.press("#where", "number in [3, 50]"+kb.Enter)
	b.see("#nearest-title", "that pass the filter")
	for _, list := range []string{"#records .name", "#neighbours .name"} {
		if got := slices.Sorted(slices.Values(b.texts(list))); !slices.Equal(got, []string{"p3", "p50"}) {
			t.Errorf("%s are %q", list, got)
		}
	}
	b.press("#where", "nmuber == 3"+kb.Enter)
	b.see("#filter-problem", "nmuber")
	b.press("#where", "number > 99"+kb.Enter)
	b.see("#records", "No record passes")

	b.press("#wanted", "p42"+kb.Enter)
	b.see("#chosen", "p42")
	evaluate[bool](b, "history.back(), true")
	b.see("#chosen", "p1")
	b.press("#wanted", "nobody"+kb.Enter)
	b.see("#address-problem", "nobody")
}

func TestBrowserRecalls(t *testing.T) {
	b := openTab(t, speckles(t, server.Options{}))
	b.visit("/#recall?id=p5")
	b.see("#verdict .status", "match")
	b.wantLit("#cue canvas", speckle(5)[:4*9]+strings.Repeat("????????\n", 4))
	b.wantLit("#answer canvas", speckle(5))

	b.click("#restore")
	b.click(`#cue [value="Draw"]`)
	b.stroke("#cue canvas", 0.01, 0.01, 0.99, 0.01)
	b.wantLit("#cue canvas", "........\n"+speckle(5)[9:])
	b.click("#add-noise")
	b.see("#verdict", "Margin")
	b.wantLit("#answer canvas", speckle(5))

	b.visit("/#recall?id=p1")
	b.see("#verdict .status", "ambiguous")
	b.see("#rivals", "twin")
	b.click("#blend")
	b.see("#answer", "blend")
	b.click("#hide-half")
	b.see("#verdict .status", "match")
	if hidden := b.countLit("#cue canvas", "?"); hidden != 32 || b.countLit("#answer canvas", "?") > 0 {
		t.Errorf("with %d pixels hidden, the answer is\n%s", hidden, b.lit("#answer canvas"))
	}
}

func TestBrowserSettlesAndOverloadsAHopfieldNetwork(t *testing.T) {
	b := openTab(t, pageOver(t, server.Options{}, flymem.Layout{}))
	b.visit("/#hopfield")
	b.see("#stable", "4 of 4 patterns")

	// By keyboard alone: a line from the middle to the right edge, stored as a fifth pattern.
	b.press("#rule", kb.End)
	b.press("#clear", kb.Enter)
	b.press("#bench-cue .pad", " ")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 5), chromedp.KeyModifiers(kb.ModifierShift)))
	blank := "............\n"
	line := strings.Repeat(blank, 6) + "......######\n" + strings.Repeat(blank, 5)
	b.wantLit("#bench-cue canvas", line)
	b.see("#bench-cue .keys", "Arrows move")
	b.press("#keep", kb.Enter)
	b.see("#stable", "5 of 5 patterns")
	b.press("#flip", kb.Enter)
	b.see("#energy", "12 flips")
	b.see("#ending", "rest on “yours 1”")
	b.wantLit("#state", line)
	if fell := evaluate[bool](b, `((p) => p.getPointAtLength(0).y + 100 < p.getPointAtLength(1e4).y)($("#energy .past"))`); !fell {
		t.Error("the energy's line does not fall")
	}
	b.press("#moment", kb.Home)
	b.wantLit("#state", b.lit("#bench-cue canvas"))
	b.prefer("reduced-motion", "no-preference")
	b.press("#replay", kb.Enter)
	b.see("#ending", "rest on “yours 1”")
	b.wantLit("#state", line)
	b.prefer("reduced-motion", "reduce")

	b.press("#load", kb.End)
	b.see("#stable", "305 of 305 patterns")
	b.press("#rule", kb.Home)
	b.see("#ending .status", "spurious")
	b.see("#patterns li:first-child", "unstable")

	b.click(`[aria-label="Forget yours 1"]`)
	b.press("#load", kb.Home)
	b.see("#stable", "4 of 4 patterns")
}

func TestBrowserRunsTheFlyCircuit(t *testing.T) {
	b := openTab(t, speckles(t, server.Options{}))
	b.visit("/#circuit?id=p2")
	b.see("#winners-note", "320 cells")
	b.wantLit("#input canvas", speckle(2))
	b.wantLit("#reconstruction", speckle(2))
	if winners, cells := b.countLit("#winners", "#"), b.countLit("#expansion", "#")+b.countLit("#expansion", "."); winners != 320 || cells != 6400 {
		t.Errorf("%d of %d cells are lit", winners, cells)
	}
	if wired := b.countLit("#wiring", "#"); wired != 6 {
		t.Errorf("the strongest cell has %d inputs", wired)
	}

	b.stroke("#input canvas", 0.01, 0.5, 0.99, 0.5)
	b.see("#winners-note", "also won before")
	b.wantLit("#reconstruction", b.lit("#input canvas"))

	b.click("#input-restore")
	b.press("#cells", kb.Home)
	b.press("#share", kb.Home)
	b.see("#winners-note", "3 cells")
	if b.lit("#reconstruction") == speckle(2) {
		t.Error("three winners restore all 64 pixels")
	}
}

func TestBrowserAsksForTheToken(t *testing.T) {
	const token = "a-token-for-this-test-alone"
	b := openTab(t, http.StripPrefix("/under", speckles(t, server.Options{Token: token, ReadOnly: true})))
	b.visit("/under/#recall?id=p5")
	b.await(`$("#sign-in").open`)
	b.press("#token", "wrong"+kb.Enter)
	b.await(`$("#sign-in").open && $("#token-problem").textContent`)
	b.press("#token", token+kb.Enter)
	b.see("#verdict .status", "match")
	b.see("#summary", "read-only")
	b.visit("/under/#hopfield")
	b.see("#stable", "4 of 4 patterns")
}

func TestBrowserAsksForAnIDWhereRecordsCannotBeListed(t *testing.T) {
	memory := laidOut(t, flymem.Layout{}, flymem.Record{ID: "a", Vector: coinFlips(1, 30)}, flymem.Record{ID: "b", Vector: coinFlips(2, 30)})
	b := openTab(t, server.New(struct{ server.Memory }{memory}, server.Options{}))
	b.visit("/")
	b.see("#no-list", "does not list")
	b.press("#first-wanted", "a"+kb.Enter)
	b.see("#neighbours", "b")
	b.click(`nav [data-view="recall"]`)
	b.see("#answer", "Record a")
}

func TestBrowserShowsIDsAndMetadataAsText(t *testing.T) {
	const markup = `<img src=x onerror="document.title='run'">`
	ids := []string{markup, "9007199254740993", "007", "a/b c", "Zoë", "..", "a?b#c&d=%20+", "  two\nlines "}
	var records []flymem.Record
	for i, id := range ids {
		meta := map[string]any{markup: markup, "long": int64(9007199254740993), "__proto__": []string{"<b>"}}
		records = append(records, flymem.Record{ID: id, Vector: coinFlips(uint64(i), 30), Meta: meta})
	}
	b := openTab(t, pageOver(t, server.Options{}, flymem.Layout{}, records...))
	b.visit("/")
	b.see("#range", "1 to 8")
	if got := b.texts("#records a"); !slices.Equal(got, ids) {
		t.Fatalf("the ids are %q", got)
	}
	for i, id := range ids {
		b.click(fmt.Sprintf("#records tr:nth-child(%d) a", i+1))
		b.await(`$("#chosen h2").textContent === %q`, id)
	}
	if got, want := b.texts("#chosen dl > *"), []string{markup, markup, "__proto__", `["<b>"]`, "long", "9007199254740993"}; !slices.Equal(got, want) {
		t.Errorf("the metadata are %q, want %q", got, want)
	}
	b.click("#records a")
	b.see("#chosen h2", markup)
	b.click(`nav [data-view="recall"]`)
	b.see("#answer", markup)
	b.click(`nav [data-view="circuit"]`)
	b.see("#input-note", markup)
	if made := b.texts("main img, main b"); len(made) > 0 {
		t.Errorf("text made %d elements", len(made))
	}
}

func TestBrowserCompletesATablesRow(t *testing.T) {
	var records []flymem.Record
	for i := range 30 {
		records = append(records, flymem.Record{Vector: []float32{float32(i), float32(i*i) + 0.1, float32(100 - i)}})
	}
	b := openTab(t, pageOver(t, server.Options{}, flymem.Layout{Columns: []string{"side", "area", "rest"}}, records...))
	b.visit("/")
	b.see("#records", "side\tarea\trest")
	b.see("#records", "7\t7\t49.1\t93")
	b.click(`nav [data-view="recall"]`)
	b.see("#verdict .status", "match")
	b.press("#cue label:nth-child(1) input", "12")
	b.press("#cue label:nth-child(2) input", kb.Delete)
	b.see("#answer .caption", "Record 12")
	b.await(`$$("#answer .filled").map((cell) => cell.textContent).join() === "144.1,88"`)
	b.press("#cue label:nth-child(1) input", "9000")
	b.see("#verdict .status", "unknown")
	b.see("#answer", "no answer")
	b.press("#cue label:nth-child(1) input", kb.Delete)
	b.see("#verdict", "Everything is hidden")
}

func TestBrowserFitsEveryKindOfStoreOnAPhone(t *testing.T) {
	long := strings.Repeat("unbroken", 40)
	sized := func(layout flymem.Layout, dim int) http.Handler {
		meta := map[string]any{long: long}
		return pageOver(t, server.Options{}, layout,
			flymem.Record{ID: long, Vector: coinFlips(1, dim), Meta: meta}, flymem.Record{ID: long + "2", Vector: coinFlips(2, dim), Meta: meta})
	}
	stores := map[string]http.Handler{
		"empty":  pageOver(t, server.Options{}, flymem.Layout{}),
		"single": pageOver(t, server.Options{}, flymem.Layout{}, flymem.Record{Vector: []float32{5}}),
		"long":   sized(flymem.Layout{}, 3071),
		"table":  sized(flymem.Layout{Columns: []string{long, "b", "c"}}, 3),
		"colour": sized(flymem.Layout{Picture: flymem.Picture{Width: 50, Height: 30, Channels: 3}}, 4500),
	}
	sites := http.NewServeMux()
	for name, handler := range stores {
		sites.Handle("/"+name+"/", http.StripPrefix("/"+name, handler))
	}
	b := openTab(t, sites)
	b.do(chromedp.EmulateViewport(340, 700))
	for name := range stores {
		b.visit("/" + name + "/")
		b.see("#summary", "record")
		for _, view := range []struct{ name, selector, text string }{
			{"browse", "#nearest-title", "Nearest"}, {"recall", "#answer", "Record"},
			{"hopfield", "#stable", "stable"}, {"circuit", "#reconstruction-note", "correlation"},
		} {
			b.press(`nav [data-view="`+view.name+`"]`, kb.Enter)
			if name == "empty" && (view.name == "browse" || view.name == "recall") {
				view.selector, view.text = "#no-records", "Nothing is stored"
			}
			b.see("#"+view.name, "")
			b.see(view.selector, view.text)
			problems := strings.Join(b.texts(".problem"), "")
			if over := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 || problems != "" {
				t.Errorf("%s of the %s store is %d pixels too wide, and reports %q", view.name, name, over, problems)
			}
		}
	}
}

func TestBrowserFollowsTheColourScheme(t *testing.T) {
	b := openTab(t, pageOver(t, server.Options{}, flymem.Layout{}))
	b.visit("/")
	const red = `Number(getComputedStyle(document.body).%s.match(/\d+/)[0])`
	for scheme, sign := range map[string]int{"light": 1, "dark": -1} {
		b.prefer("color-scheme", scheme)
		if paper, ink := evaluate[int](b, red, "backgroundColor"), evaluate[int](b, red, "color"); sign*(paper-ink) < 180 {
			t.Errorf("in %s, text of level %d is on %d", scheme, ink, paper)
		}
	}
}
