package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// page is what is left to read of a data page. An entry is a value, a null, or a list without items.
type page struct {
	entries                  int
	repetitions, definitions runs
	values                   values // the dictionary, if indexed
	indexed                  bool
	indexes                  runs
}

// booleans is the dictionary for which the bits of a page of booleans serve as indexes.
var booleans = values{packed: []byte{0, 1}}

// nextPage steps to a page that has entries. It returns io.EOF if the row group has none.
func (c *Cursor) nextPage() error {
	for c.entries == 0 {
		if c.chunk.Entries == 0 {
			return io.EOF
		}
		h, stored, err := c.readPage()
		switch {
		case err != nil:
		case h.Type == format.DictionaryPage:
			err = c.openDictionary(h, stored)
		case h.Type == format.DataPage:
			err = c.openVersion1(h, stored)
		case h.Type == format.DataPageV2:
			err = c.openVersion2(h, stored)
		}
		if err != nil {
			return err
		}
		if c.entries < 0 || int64(c.entries) > c.chunk.Entries {
			return errPage
		}
		c.chunk.Entries -= int64(c.entries)
	}
	return nil
}

// readPage returns the next header, and the bytes that it describes until any cursor's next call.
func (c *Cursor) readPage() (*format.PageHeader, []byte, error) {
	const usualHeader, maxHeader = 256, 16 << 20 // statistics can make a header long
	h := new(format.PageHeader)
	for length := int64(usualHeader); ; length *= 16 {
		b, err := c.peek(min(length, c.chunk.Size))
		if err != nil {
			return nil, nil, err
		}
		if n, ok := decodeThrift(b, h); ok {
			c.advance(int64(n))
			break
		}
		if length >= min(c.chunk.Size, maxHeader) {
			return nil, nil, errPage
		}
	}
	size := int64(h.CompressedPageSize)
	if size < 0 || size > c.chunk.Size || h.UncompressedPageSize < 0 {
		return nil, nil, errPage
	}
	if h.UncompressedPageSize > maxPage {
		return nil, nil, errLarge
	}
	stored, err := c.peek(size)
	c.advance(size)
	if err == nil && h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(stored) {
		err = fmt.Errorf("%w: its checksum does not match", errPage)
	}
	return h, stored, err
}

func (c *Cursor) peek(n int64) ([]byte, error) {
	f := c.file
	f.stored = slices.Grow(f.stored[:0], int(n))[:n]
	_, err := f.in.ReadAt(f.stored, c.offset)
	if errors.Is(err, io.EOF) {
		err = errPage
	}
	return f.stored, err
}

func (c *Cursor) advance(n int64) {
	c.offset += n
	c.chunk.Size -= n
}

func (c *Cursor) openDictionary(h *format.PageHeader, stored []byte) error {
	data, err := c.file.codecs.decompress(c.chunk.Codec, c.dictionary.packed, stored, int(h.UncompressedPageSize))
	if err == nil {
		c.dictionary, err = c.column.decode(format.Plain, data, int(h.DictionaryPageHeader.V.NumValues))
	}
	return err
}

// openVersion1 opens a page that is compressed whole, with a length before each kind of level.
func (c *Cursor) openVersion1(h *format.PageHeader, stored []byte) (err error) {
	if c.data, err = c.file.codecs.decompress(c.chunk.Codec, c.data, stored, int(h.UncompressedPageSize)); err != nil {
		return err
	}
	v1, data, ok := h.DataPageHeader.V, c.data, h.DataPageHeader.Valid
	cutLevels := func(greatest uint32, encoding format.Encoding) (levels []byte) {
		if ok && greatest > 0 {
			levels, data, ok = cutSized(data)
			ok = ok && encoding == format.RLE
		}
		return levels
	}
	repetitions := cutLevels(c.column.repetitions, v1.RepetitionLevelEncoding)
	definitions := cutLevels(c.column.valueLevel, v1.DefinitionLevelEncoding)
	if !ok {
		return errPage
	}
	return c.open(int(v1.NumValues), repetitions, definitions, v1.Encoding, data)
}

// openVersion2 opens a page whose levels are not compressed, and have their lengths in the header.
func (c *Cursor) openVersion2(h *format.PageHeader, stored []byte) (err error) {
	v2 := h.DataPageHeaderV2.V
	repetitions, stored, ok := cut(stored, int64(v2.RepetitionLevelsByteLength))
	definitions, stored, alsoOK := cut(stored, int64(v2.DefinitionLevelsByteLength))
	if !ok || !alsoOK || !h.DataPageHeaderV2.Valid {
		return errPage
	}
	codec := c.chunk.Codec
	if v2.IsCompressed.Valid && !v2.IsCompressed.V || len(stored) == 0 {
		codec = format.Uncompressed
	}
	size := int(h.UncompressedPageSize) - len(repetitions) - len(definitions)
	if c.data, err = c.file.codecs.decompress(codec, c.data, stored, size); err != nil {
		return err
	}
	return c.open(int(v2.NumValues), bytes.Clone(repetitions), bytes.Clone(definitions), v2.Encoding, c.data)
}

func (c *Cursor) open(entries int, repetitions, definitions []byte, encoding format.Encoding, data []byte) (err error) {
	levels := func(encoded []byte, greatest uint32) runs {
		if greatest == 0 {
			return repeated(entries)
		}
		return runs{rest: encoded, width: bits.Len32(greatest)}
	}
	c.page = page{
		entries:     entries,
		repetitions: levels(repetitions, c.column.repetitions),
		definitions: levels(definitions, c.column.valueLevel),
	}
	switch boolean := c.column.physical == format.Boolean; {
	case len(data) == 0: // only nulls
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // Spark and others still write it
		if data[0] > 32 || boolean {
			return errPage
		}
		c.indexed, c.values, c.indexes = true, c.dictionary, runs{rest: data[1:], width: int(data[0])}
	case boolean && encoding == format.Plain:
		c.indexed, c.values, c.indexes = true, booleans, runs{packed: data, left: 8 * len(data), width: 1}
	case boolean && encoding == format.RLE:
		encoded, _, _ := cutSized(data) // if that fails, so does reading a value
		c.indexed, c.values, c.indexes = true, booleans, runs{rest: encoded, width: 1}
	default:
		c.values, err = c.column.decode(encoding, data, entries)
	}
	return err
}
