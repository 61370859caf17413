package vecfile

import (
	"bytes"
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

var formats = append([]format{
	{name: "npy", matches: isNPY, open: openNPY},
	{name: "npz", extensions: []string{".npz"}, matches: isZip, open: openNPZ},
	{name: "safetensors", extensions: []string{".safetensors"}, matches: isSafetensors, open: openSafetensors},
	{name: "idx", matches: isIDX, open: openIDX},
	vecsFormat("fvecs", "f4"), vecsFormat("bvecs", "u1"), vecsFormat("ivecs", "i4"),
	binFormat("fbin", "f4"), binFormat("u8bin", "u1"), binFormat("i8bin", "i1"),
	{name: "parquet", extensions: []string{".parquet", ".pq"}, matches: isParquet, open: openParquet},
	textFormat("csv"), textFormat("tsv"), textFormat("txt"), textFormat("glove"), textFormat("word2vec"),
	textFormat("json"), textFormat("jsonl"), textFormat("json-columns"), textFormat("json-index"),
}, pictureFormats()...)

func textFormat(name string) format { return format{name: name, open: openText} }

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

// recognise opens src in its format.
func recognise(src *source) (decoder, error) {
	head, err := src.head()
	if err != nil {
		return nil, err
	}
	if len(head) == 0 {
		return nil, errEmpty
	}
	f, err := formatOf(src, head)
	if err != nil {
		return nil, err
	}
	if f.matches != nil && !f.matches(head) {
		return nil, fmt.Errorf("does not start as %s files do", f.name)
	}
	return f.open(src)
}

// formatOf returns the format that the options name. Failing that, it goes by the extension of a
// format with no signature, whose first bytes could be anything; then by signature; then by any
// other extension. What is left is taken for text.
func formatOf(src *source, head []byte) (format, error) {
	if name := src.options.Format; name != "" {
		i := slices.IndexFunc(formats, func(f format) bool { return strings.EqualFold(f.name, name) })
		if i < 0 {
			return format{}, fmt.Errorf("--format %q is not one of %s", name, strings.Join(Formats(), ", "))
		}
		return formats[i], nil
	}
	extension := src.extension()
	named := slices.IndexFunc(formats, func(f format) bool { return slices.Contains(f.extensions, extension) })
	signed := slices.IndexFunc(formats, func(f format) bool { return f.matches != nil && f.matches(head) })
	switch {
	case named >= 0 && formats[named].matches == nil:
		return formats[named], nil
	case signed >= 0:
		return formats[signed], nil
	case refusal(head) != nil:
		return format{}, forFile(refusal(head), src.name)
	case named >= 0:
		return formats[named], nil
	}
	return textFormat(""), nil
}

func hasMagic(head []byte, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}
