package vecfile

import (
	"fmt"
	"strings"

	"github.com/flymem/flymem/internal/decode"
)

func tooWide(dim int) error {
	return fmt.Errorf("a row of %d values is over the limit of %d; if each column is a record, use --transpose", dim, MaxDim)
}

func inColumn(name string, err error) error { return fmt.Errorf("column %s: %w", quote(name), err) }

// quote makes the user's text safe and short enough for a message.
func quote(text string) string { return decode.Quote(text) }

func quoteAll(names []string) string {
	const most = 6
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
