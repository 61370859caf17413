// Command files is flymem's side of files.py. It reads the file named first into one float32 matrix,
// and prints the seconds that took and the CRC-32 of the matrix.
package main

import (
	"fmt"
	"hash/crc32"
	"os"
	"time"

	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	start := time.Now()
	r := must.Get(vecfile.Open(os.Args[1], vecfile.Options{}))
	matrix := must.Get(r.ReadMatrix())
	must.Do(r.Close())
	fmt.Println(time.Since(start).Seconds(), crc32.ChecksumIEEE(raw.Bytes(matrix)))
}
