// Package parquet reads the columns of a Parquet file, a page at a time.
//
//	"PAR1" | row groups, each a chunk of pages for every column | footer | its length | "PAR1"
//
// parquet-go decodes the footer and the page headers. The pages are decoded here, because that
// library allocates whatever a count in a page claims, and Go cannot recover from running out of
// memory. Nothing in this package is safe for concurrent use.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

// Magic starts and ends a file.
const Magic = "PAR1"

const (
	maxFooter = 128 << 20
	maxPage   = 256 << 20 // bytes, once decoded
)

var (
	errFooter = errors.New("the Parquet footer is damaged")
	errPage   = errors.New("a Parquet page is damaged")
	errNoEnd  = errors.New("the file is truncated: the Parquet footer is missing")
	errLarge  = fmt.Errorf("a Parquet page claims more than the limit of %d MiB", maxPage>>20)
)

// footer is the part of format.FileMetaData that is needed, in a tenth of the memory.
type footer struct {
	Schema     []format.SchemaElement `thrift:"2,required"`
	Rows       int64                  `thrift:"3,required"`
	Groups     []rowGroup             `thrift:"4,required"`
	Properties []property             `thrift:"5,optional"`
}

type property struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns []struct {
		Chunk chunk `thrift:"3,required"`
	} `thrift:"1,required"`
	Rows int64 `thrift:"3,required"`
}

// chunk locates the pages of one column in one row group.
type chunk struct {
	Codec      format.CompressionCodec `thrift:"4,required"`
	Entries    int64                   `thrift:"5,required"`
	Size       int64                   `thrift:"7,required"`
	Data       int64                   `thrift:"9,required"`
	Dictionary int64                   `thrift:"11,optional"`
}

func (c chunk) start() int64 {
	if c.Dictionary > 0 && c.Dictionary < c.Data {
		return c.Dictionary
	}
	return c.Data
}

// File is an open Parquet file.
type File struct {
	Rows    int
	Columns []*Column

	in         *io.SectionReader
	groups     []rowGroup
	properties []property
	stored     []byte // the last page as it is in the file
	codecs     codecs
}

// Open reads the footer of a file.
func Open(in *io.SectionReader) (*File, error) {
	var tail [8]byte
	end := in.Size() - int64(len(tail))
	if end < int64(len(Magic)) {
		return nil, errNoEnd
	}
	if _, err := in.ReadAt(tail[:], end); err != nil {
		return nil, err
	}
	if string(tail[4:]) != Magic {
		return nil, errNoEnd
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > min(end, maxFooter) {
		return nil, fmt.Errorf("%w: it claims to be %d bytes long", errFooter, length)
	}
	encoded := make([]byte, length)
	if _, err := in.ReadAt(encoded, end-length); err != nil {
		return nil, err
	}
	var foot footer
	if _, ok := decodeThrift(encoded, &foot); !ok || len(foot.Schema) == 0 {
		return nil, errFooter
	}
	f := &File{Rows: int(foot.Rows), in: in, groups: foot.Groups, properties: foot.Properties}
	if !f.addColumns(foot.Schema) || !f.groupsFit() {
		return nil, errFooter
	}
	return f, nil
}

// groupsFit reports whether the row groups agree with the schema, the count of rows and the file's size.
func (f *File) groupsFit() bool {
	rows, room := int64(0), f.in.Size()
	for _, group := range f.groups {
		if len(group.Columns) != len(f.Columns) || group.Rows < 0 || group.Rows > math.MaxInt64-rows {
			return false
		}
		rows += group.Rows
		for i, column := range group.Columns {
			c := column.Chunk
			if c.Size < 0 || c.Size > room || c.start() < 0 || c.start() > f.in.Size()-c.Size {
				return false
			}
			if c.Entries < group.Rows || c.Entries > group.Rows && !f.Columns[i].List() {
				return false
			}
			room -= c.Size
		}
	}
	return rows == int64(f.Rows)
}

// Property returns what the writer noted under key, or "".
func (f *File) Property(key string) string {
	for _, p := range f.properties {
		if p.Key == key {
			return p.Value
		}
	}
	return ""
}
