package experiment

import (
	"bytes"
	"cmp"
	"fmt"
	"text/tabwriter"
)

// Report is what a reproduction found. It marshals to JSON, without its picture.
type Report struct {
	Name string `json:"name"`
	// Title names the paper and its experiment.
	Title string `json:"title"`
	// Protocol holds the steps that were taken, a line each.
	Protocol []string `json:"protocol"`
	Figures  []Figure `json:"figures"`
	// Notes say how to read the figures, a line each.
	Notes   []string `json:"notes,omitempty"`
	Picture Picture  `json:"-"`
}

// Figure is one measurement.
type Figure struct {
	Name string `json:"name"`
	// Published is the paper's figure in the paper's terms, such as "0.6" or "nearly always". It is
	// empty if the paper gives none.
	Published string `json:"published,omitempty"`
	// Measured is finite.
	Measured float64 `json:"measured"`
	// Deviation is the standard deviation over trials, or 0 if there was one.
	Deviation float64 `json:"deviation,omitempty"`
	// Decimals is how many a table shows.
	Decimals int `json:"-"`
}

// String lays the report out for reading, with its figures as a table.
func (r *Report) String() string {
	var b bytes.Buffer
	fmt.Fprintf(&b, "%s\n\nProtocol\n", r.Title)
	for _, step := range r.Protocol {
		fmt.Fprintf(&b, "  %s\n", step)
	}
	rows := []byte("\nfigure\tpublished\tmeasured\n")
	for _, f := range r.Figures {
		rows = fmt.Appendf(rows, "%s\t%s\t%.*f", f.Name, cmp.Or(f.Published, "-"), f.Decimals, f.Measured)
		if f.Deviation != 0 {
			rows = fmt.Appendf(rows, " ± %.*f", f.Decimals, f.Deviation)
		}
		rows = append(rows, '\n')
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_, _ = table.Write(rows) // a bytes.Buffer takes everything
	_ = table.Flush()
	if len(r.Notes) > 0 {
		b.WriteByte('\n')
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&b, note)
	}
	return b.String()
}
