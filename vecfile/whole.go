package vecfile

import (
	"bytes"
	"io"
)

// takeWhole returns all of an untouched source for random access, as a format that keeps its table of
// contents at the end needs. It is read into memory if it is piped or compressed.
func takeWhole(src *source) (*io.SectionReader, error) {
	if src.stored != nil && !src.compressed {
		_, err := src.takeAt(int(src.stored.Size()))
		return src.stored, err
	}
	content, err := io.ReadAll(src.content)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}
