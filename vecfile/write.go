package vecfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// WriteOptions describe the rows of a file that is to be written.
type WriteOptions struct {
	// Head names the columns that WriteRow puts before the vector. The default is "id" alone.
	Head []string
	// Columns names the values of a vector in CSV. The default is v0, v1 and so on.
	Columns []string
	// Picture is the shape of a vector in PNG. The default is a grey square.
	Picture Picture
	// Across is the number of pictures in a row of a sheet. The default makes it about square.
	Across int
}

// A rowSink takes the rows of one format.
type rowSink interface {
	put(head []any, vector []float32, meta map[string]any) error
	// finish completes the file, and returns what it left out.
	finish(ctx context.Context) (leftOut []string, err error)
}

// Writer takes the rows of a file. It is not safe for concurrent use.
type Writer struct {
	path, format string
	heads        int
	sink         rowSink
	rows         int
	leftOut      []string
}

var outputFormats = map[string]string{
	".npy": "npy", ".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json",
	".parquet": "parquet", ".png": "png",
}

// OutputFormat returns the format that the end of a file's name asks for: npy, csv, tsv, jsonl,
// json, parquet or png. Any but the last two may be followed by .gz or .zst.
func OutputFormat(path string) (string, error) {
	plain, compression := splitCompression(path)
	switch name := outputFormats[filepath.Ext(plain)]; {
	case name == "":
		return "", errors.New("the name must end in .npy, .csv, .tsv, .jsonl, .json, .parquet or .png")
	case compression != "" && (name == "parquet" || name == "png"):
		return "", fmt.Errorf("a .%s file is compressed already, so leave out %s", name, compression)
	default:
		return name, nil
	}
}

func splitCompression(path string) (plain, compression string) {
	path = strings.ToLower(path)
	if end := filepath.Ext(path); end == ".gz" || end == ".zst" {
		return strings.TrimSuffix(path, end), end
	}
	return path, ""
}

// WriteFile makes path hold the rows that fill writes, in the format that OutputFormat names:
// all of them or, after any failure, none. It returns what that format had to leave out, such as
// "metadata". Memory use does not grow with the rows: for CSV, Parquet and compressed npy, whose
// headers depend on all of them, they wait in a temporary file beside path.
func WriteFile(ctx context.Context, path string, options WriteOptions, fill func(*Writer) error) (leftOut []string, err error) {
	if len(options.Head) == 0 {
		options.Head = []string{"id"}
	}
	w := &Writer{path: path, heads: len(options.Head)}
	if w.format, err = OutputFormat(path); err != nil {
		return nil, errorAt(path, NoRow, err)
	}
	err = replace(ctx, path, func(out io.Writer, dir string) (err error) {
		rows := &spool{dir: dir, options: options}
		defer rows.close()
		w.sink = newRowSink(w.format, out, rows)
		if err := fill(w); err != nil {
			return err
		}
		if leftOut, err = w.sink.finish(ctx); err != nil {
			return errorAt(path, NoRow, err)
		}
		return nil
	})
	return append(leftOut, w.leftOut...), err
}

func newRowSink(format string, out io.Writer, rows *spool) rowSink {
	switch format {
	case "npy":
		return &npySink{out: out, spool: rows}
	case "csv":
		return csvSink{rows, out, ','}
	case "tsv":
		return csvSink{rows, out, '\t'}
	case "parquet":
		return parquetSink{rows, out}
	case "png":
		return &sheetSink{out: out, options: rows.options}
	}
	return &jsonSink{out: out, head: rows.options.Head, array: format == "json"}
}

// Write adds a record to a file that has the default Head.
func (w *Writer) Write(record Record) error {
	return w.WriteRow([]any{record.ID}, record.Vector, record.Meta)
}

// WriteRow adds a row, with a value for each name in Head. A value is nil, or has a type that
// metadata comes back in, or is an int. Floats in head are measures, which text gives to float32's
// precision. Every vector has the same length, which may be 0, and NaN in it means unknown.
//
// npy and PNG hold the vectors alone. If rows have none, npy holds head, which must be whole numbers.
func (w *Writer) WriteRow(head []any, vector []float32, meta map[string]any) error {
	if len(head) != w.heads {
		return w.count(fmt.Errorf("%d values for %d columns", len(head), w.heads))
	}
	return w.count(w.sink.put(head, vector, meta))
}

// WriteJSON adds a row that is encoded already, on one line, to a jsonl or json file.
func (w *Writer) WriteJSON(object []byte) error {
	sink, ok := w.sink.(*jsonSink)
	if !ok {
		return w.count(fmt.Errorf("%s cannot hold a JSON object", w.format))
	}
	return w.count(sink.putObject(object))
}

// LeaveOut adds to what WriteFile returns, for something that the caller could not put in a row.
func (w *Writer) LeaveOut(what string) {
	if !slices.Contains(w.leftOut, what) {
		w.leftOut = append(w.leftOut, what)
	}
}

// Format returns what OutputFormat says of the file.
func (w *Writer) Format() string { return w.format }

// Full reports whether a sheet has no room for more pictures, so that the vectors of further rows
// are not looked at.
func (w *Writer) Full() bool {
	sheet, ok := w.sink.(*sheetSink)
	return ok && sheet.full()
}

func (w *Writer) count(err error) error {
	if err != nil {
		return errorAt(w.path, w.rows, err)
	}
	w.rows++
	return nil
}

func unequalRows(have, want int) error {
	return fmt.Errorf("the vector has %d values, but earlier ones have %d", have, want)
}

// besideVectors lists what a format that holds only vectors leaves out.
func besideVectors(head []string, hasMeta bool) (leftOut []string) {
	if leftOut = append(leftOut, head...); len(head) == 1 && head[0] == "id" {
		leftOut[0] = "ids"
	}
	if hasMeta {
		leftOut = append(leftOut, "metadata")
	}
	return leftOut
}
