// Command files is flymem's side of files.py. It reads the file named first into one float32 matrix,
// and prints the seconds that took and the CRC-32 of the matrix.
package main

import (
	"errors"
	"fmt"
	"hash/crc32"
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

func read(path string) ([]float32, error) {
	r, err := vecfile.Open(path, vecfile.Options{})
	if err != nil {
		return nil, err
	}
	matrix, err := r.ReadMatrix()
	return matrix, errors.Join(err, r.Close())
}
