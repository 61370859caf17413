package cli

import (
	"fmt"
	"strings"

	"github.com/flymem/flymem/vecfile"
)

// listedNames is how many names are shown in full.
const listedNames = 12

// fileRead is how a file was read.
type fileRead struct {
	name   string
	rows   int
	layout vecfile.Layout
}

func (f fileRead) String() string {
	if f.rows == 0 {
		return f.name + ": no rows"
	}
	l := f.layout
	text := fmt.Sprintf("%s: %s, %s of %s", f.name, l.Format, counted(f.rows, "row"), counted(l.Dim, "value"))
	if len(l.Columns) > 0 {
		text += " (" + listed(l.Columns) + ")"
	}
	if l.Picture.Width > 0 {
		text += " (" + pictureText(l.Picture) + ")"
	}
	if l.ID != "" {
		text += "; id: " + l.ID
	}
	if len(l.Meta) > 0 {
		text += "; metadata: " + listed(l.Meta)
	}
	return strings.Join(append([]string{text}, l.Notes...), "; ")
}

func (f fileRead) fields() []field {
	l := f.layout
	fields := []field{{"file", f.name}, {"format", l.Format}, {"rows", f.rows}, {"dim", l.Dim}}
	if l.ID != "" {
		fields = append(fields, field{"id", l.ID})
	}
	if l.Picture.Width > 0 {
		fields = append(fields, pictureField(l.Picture))
	}
	for _, list := range []field{{"columns", l.Columns}, {"meta", l.Meta}, {"notes", l.Notes}} {
		if len(list.value.([]string)) > 0 {
			fields = append(fields, list)
		}
	}
	return fields
}

func pictureField(p vecfile.Picture) field {
	return field{"picture", []field{{"width", p.Width}, {"height", p.Height}, {"channels", p.Channels}}}
}

func pictureText(p vecfile.Picture) string {
	return fmt.Sprintf("%dx%d, %s", p.Width, p.Height, counted(p.Channels, "channel"))
}

// listed leaves out the middle of a long list.
func listed(names []string) string {
	if len(names) > listedNames {
		return strings.Join(names[:3], ", ") + ", ..., " + names[len(names)-1]
	}
	return strings.Join(names, ", ")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
