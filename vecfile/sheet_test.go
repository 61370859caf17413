package vecfile_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flymem/flymem/vecfile"
)

// refilled writes a table back with -1234.567 for each gap in numbers, and the last category for the others.
func refilled(t *testing.T, text, output string, missing ...string) (string, []string, error) {
	t.Helper()
	sheet, err := vecfile.ReadSheet(t.Context(), "in.txt", strings.NewReader(text), vecfile.Options{}, missing...)
	if err != nil {
		return "", nil, err
	}
	var kinds []string
	var filler []float64
	for j, column := range sheet.Columns {
		kinds, filler = append(kinds, column.Kind), append(filler, -1234.567)
		for _, row := range sheet.Values {
			if column.Labels && !math.IsNaN(row[j]) {
				filler[j] = row[j]
			}
		}
	}
	path := filepath.Join(t.TempDir(), output)
	if err := sheet.WriteFile(t.Context(), path, slices.Repeat([][]float64{filler}, len(sheet.Values))); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(path)
	return string(written), kinds, err
}

func TestSheetChangesNothingButGaps(t *testing.T) {
	for _, c := range []struct{ name, text, gaps, filled, kinds string }{
		{"plain", "a,b\n+1.50,7\n{},{}\n2.25e0,1\n", "NA|#N/A", "-1234.57|-1235", "number integer"},
		{"Windows", "\ufeffStock;\r\n\r\na;b\r\n1,5;2\r\n{};3\r\n;\r\n2,5;{}", "|N/A", "-1234,6|-1235", "number integer"},
		{"padded", "a, b\n1.5, 2\n2.5,{}\n3.5, 4\n", " NaN", " -1235", "number integer"},
		{"quoted", "\"a\",\"b\"\n\"1.5\",\"x, \"\"y\"\"\"\n{},\"x, \"\"y\"\"\"\n\"2.5\",{}\n", `""|`, `"-1234.6"|"x, ""y"""`, "number category"},
		{"spaces", "a  b\n1.5   2\n{}  3 \n2.5 4\n", "NA", "-1234.6", "number integer"},
		{"pandas", ",a\n0,1.0\n1,{}\n2,3.0\n", "", "-1234.6", "key integer"},
		{"money", "a,b\n\"$1,200.50\",5%\n{},7%\n$3.00,{}\n", "|", `"-$1,234.57"|-1235%`, "number integer"},
		{"euros", "a;b\n1.200,50 €;1\n{};2\n3,00 €;3\n", "", "-1.234,57 €", "number integer"},
		{"German", "Preis;Größe\n1,50;groß\n{};groß\n3,00;{}\n", "|#NV", "-1234,57|groß", "number category"},
		{"no numbers", "town\tzone\nNew York\tlow\nNew York\tNone\nNew York\t{}\n{}\tNone\n", "|NA", "None|New York", "category category"},
		{"codes", "zip,n\n007,1\n007,2\n{},3\n", "", "007", "category integer"},
		{"marks", "a,b\n{},1\n2.5,{}\n3.5,2\n", "?|-999.0", "-1234.6|-1235", "number integer"},
		{"never made up", "user_id,day,note,n\n4,2024-01-02,x,1\n,,,2\n5,2024-01-03,y,{}\n6,2024-01-04,z,4\nTotal,,,\n", "", "-1235", "key time text integer"},
	} {
		with := func(cells string) string {
			text := c.text
			for cell := range strings.SplitSeq(cells, "|") {
				text = strings.Replace(text, "{}", cell, 1)
			}
			return text
		}
		got, kinds, err := refilled(t, with(c.gaps), "out.txt", "?", "-999")
		if err != nil || got != with(c.filled) || strings.Join(kinds, " ") != c.kinds {
			t.Errorf("%s: got %q, %v, %v; want %q, %s", c.name, got, kinds, err, with(c.filled), c.kinds)
		}
	}
}

func TestSheetReadsTimesAsSpreadsheetsWriteThem(t *testing.T) {
	const hour, day = 3600, 86400
	for cells, step := range map[string]float64{
		"2024-03-01|2024-03-02T00:00:00Z": day, "01.03.2024|02.03.2024": day, "1/3/2024|2/3/2024": day, "3/1/24|3/2/24": day,
		"1-Mar-24|2-Mar-24": day, "3/1/2024 12:00 PM|3/1/2024 1:00 PM": hour, "2024-03-01 09:00|2024-03-01 10:00": hour, "9:30|10:30": hour,
	} {
		sheet, err := vecfile.ReadSheet(t.Context(), "in.csv", strings.NewReader("a,b\n"+strings.Replace(cells, "|", ",1\n,2\n", 1)+",3\n"), vecfile.Options{})
		if err != nil {
			t.Fatalf("%s: %v", cells, err)
		}
		if c := sheet.Columns[0]; c.Kind != vecfile.TimeColumn || c.Gaps != 1 || sheet.Values[2][0]-sheet.Values[0][0] != step {
			t.Errorf("%s: a %s column of %v", cells, c.Kind, sheet.Values)
		}
	}
}

func TestSheetKeepsUTF16AndTakesTheOutputsDelimiter(t *testing.T) {
	wide := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	got, _, err := refilled(t, wide("a\tb\n1\tx,y\n\tz\n2\tw\n"), "out.csv")
	if want := wide("a,b\n1,\"x,y\"\n-1235,z\n2,w\n"); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestSheetNamesWhatItCannotRead(t *testing.T) {
	for text, cause := range map[string]string{
		"a,b\n1,2\n3,?\n4,5\n":     `line 3: column "b": "?" is not a number; correct it, or if it stands for a gap say so with --missing`,
		"a,b\n1,2\n3,inf\n4,5\n":   `line 3: column "b": "inf" is not a number`,
		"a,b\n1,2\n3\n4,5\n":       "line 3: the row has 1 cells",
		"a,b\n1,2\n3,4,5\n6,7\n":   "line 3: the row has 3 cells",
		"a,b\n1,2\n3,4\n5,\"6\n":   "line 4: a quoted cell is never closed",
		`{"a": 1, "b": 2}`:         "only a text table",
		"\x93NUMPY\x01\x00v\x00{}": "only a text table",
		"":                         "empty",
	} {
		if _, _, err := refilled(t, text, "out.csv"); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want %s", text, err, cause)
		}
	}
}

func FuzzSheet(f *testing.F) {
	f.Add("a,b\n1.5,\"x\"\n,x\n$2,\n")
	f.Add("t\n\na; b\r\n1,5e3; NA\r\n2; 3")
	f.Fuzz(func(t *testing.T, text string) {
		if got, _, err := refilled(t, text, "out.tsv"); err == nil && got == "" {
			t.Error("a table was written as nothing")
		}
	})
}
