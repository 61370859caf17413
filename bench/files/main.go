// Command files is flymem's side of files.py. It reads the file named first into one float32 matrix,
// and prints the seconds that took and the CRC-32 of the matrix.
package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"os"
	"time"

	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	start := time.Now()
	matrix, err := read(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(start).Seconds(), crc32.ChecksumIEEE(raw.Bytes(matrix)))
}

// read gathers the rows in blocks, of which there is one if the file says how many rows it has.
// They get huge pages, as NumPy's arrays do.
func read(path string) ([]float32, error) {
	const blockRows = 10_000
	r, err := vecfile.Open(path, vecfile.Options{})
	if err != nil {
		return nil, err
	}
	var full [][]float32
	var block []float32
	total := 0
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(block) == cap(block) {
			rows := blockRows
			if layout := r.Layout(); layout.Confirmed {
				rows = layout.Rows
			}
			full, block = append(full, block), raw.MakeHot[float32](rows * len(record.Vector))[:0]
		}
		block = append(block, record.Vector...)
		total += len(record.Vector)
	}
	if len(block) == total {
		return block, r.Close()
	}
	matrix := raw.MakeHot[float32](total)[:0]
	for _, part := range append(full, block) {
		matrix = append(matrix, part...)
	}
	return matrix, r.Close()
}
