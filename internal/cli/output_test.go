package cli

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/internal/result"
)

func TestMeasures(t *testing.T) {
	for v, want := range map[float64]string{
		math.Copysign(0, -1): "0", math.Sqrt2: "1.4142135", -3: "-3", 0.1: "0.1", 1e-9: "1e-09",
		123456789: "123456790", 1e30: "1e+30", -1e60: "-1e+60", 1e-60: "1e-60", math.Inf(1): "null",
	} {
		if got := string(result.Measure(nil, v)); got != want {
			t.Errorf("%v is written as %s, want %s", v, got, want)
		}
	}
}

func TestVectorsKeepEveryBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := []float32{0, 255, -1 << 24, math.MaxFloat32, math.SmallestNonzeroFloat32}
	for range 10000 {
		want = append(want, math.Float32frombits(random.Uint32()&^(1<<23))) // never the exponent of NaN
	}
	var got []float32
	if err := json.Unmarshal(encode.Vector(nil, want), &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("the values differ; error %v", err)
	}
}

func TestMetaOfEveryType(t *testing.T) {
	got := encode.Meta(nil, map[string]any{
		"s": `"`, "b": true, "i": int64(9007199254740993), "f": math.Pi,
		"l": []string{"x", "y"}, "t": time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC),
	})
	want := `{"b":true,"f":3.141592653589793,"i":9007199254740993,"l":["x","y"],"s":"\"","t":{"$time":"2024-05-06T07:08:09Z"}}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func FuzzTextIsSafeOnATerminal(f *testing.F) {
	for _, seed := range []string{"a/b c", "Zoë", `"\`, "\x1b[2J\r\n\x7f", "\u009b\u202e\U000e0001", "\x9b\ufffd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted := encode.String(nil, text)
		for _, written := range [][]byte{quoted, appendVisible(nil, text)} {
			if !utf8.Valid(written) || bytes.ContainsFunc(written, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
				t.Errorf("%q is written as %q", text, written)
			}
		}
		var back string
		if err := json.Unmarshal(quoted, &back); err != nil || utf8.ValidString(text) && back != text {
			t.Errorf("%q comes back as %q, %v", text, back, err)
		}
	})
}

func TestTableNamesAColumnWhenItAppears(t *testing.T) {
	table := newTable("id", "note", "n")
	var got []byte
	for _, batch := range [][]string{{"Zoë", "", "1", "b", "", "2"}, {"c", "", "3"}, {"d", "x", ""}} {
		for _, text := range batch {
			table.addText(text)
		}
		got = table.flush(got)
	}
	if want := "id   n\nZoë  1\nb    2\nc    3\nid   note  n\nd    x\n"; string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestBarShowsOnlyLongWorkOnATerminal(t *testing.T) {
	var piped, quick, long bytes.Buffer
	for _, b := range []*bar{newBar(&piped), {out: lateWriter{&quick, time.Now().Add(time.Hour)}}, {out: lateWriter{out: &long}}} {
		b.report("reading", 0, 10)
		b.report("reading", 5, 10)
		b.stop()
		b.report("late", 0, 10)
	}
	if piped.Len() > 0 || quick.Len() > 0 {
		t.Errorf("a pipe got %q, and quick work %q", &piped, &quick)
	}
	if got := long.String(); !strings.Contains(got, "reading") || strings.Contains(got, "late") || !strings.HasSuffix(got, " \r") {
		t.Errorf("long work got %q, want a bar that is then erased", got)
	}
}
