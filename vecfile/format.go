package vecfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A format is a kind of file that can be read.
type format struct {
	name       string                 // for Options.Format, in lower case
	extensions []string               // in lower case, with the dot
	matches    func(head []byte) bool // tests the first bytes; nil if the format has no signature
	open       func(*source) (decoder, error)
}

var formats = []format{
	{name: "npy", matches: isNPY, open: openNPY},
	{name: "idx", matches: isIDX, open: openIDX},
}

// register adds a format, from an init function in the format's own file.
func register(f format) { formats = append(formats, f) }

var (
	errEmpty         = errors.New("the file is empty")
	errUnknownFormat = errors.New("the format is not recognised; name it with --format")
)

// Formats returns the names that Options.Format takes.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return names
}

// recognise opens src in the format that the options name. Failing that, it goes by the extension
// of a format with no signature, whose first bytes could be anything; then by signature; then by
// any other extension. What is left is taken for text.
func recognise(src *source) (decoder, error) {
	head, err := src.head()
	if err != nil {
		return nil, err
	}
	if len(head) == 0 {
		return nil, errEmpty
	}
	if name := src.options.Format; name != "" {
		i := slices.IndexFunc(formats, func(f format) bool { return strings.EqualFold(f.name, name) })
		if i < 0 {
			return nil, fmt.Errorf("--format %q is not one of %s", name, strings.Join(Formats(), ", "))
		}
		return formats[i].openChecked(src, head)
	}
	for _, fits := range []func(format) bool{
		func(f format) bool { return f.matches == nil && slices.Contains(f.extensions, src.extension()) },
		func(f format) bool { return f.matches != nil && f.matches(head) },
		func(f format) bool { return slices.Contains(f.extensions, src.extension()) },
	} {
		if i := slices.IndexFunc(formats, fits); i >= 0 {
			return formats[i].openChecked(src, head)
		}
	}
	return openText(src)
}

func (f format) openChecked(src *source, head []byte) (decoder, error) {
	if f.matches != nil && !f.matches(head) {
		return nil, fmt.Errorf("does not start as %s files do", f.name)
	}
	return f.open(src)
}
