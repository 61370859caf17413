// Command hashing is flymem's side of bench/hashing.py. It takes a task, "d m s k" and a folder.
// It prints the seconds that the task took and the bytes that it allocated.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/raw"
)

func main() {
	task, dir := os.Args[1], os.Args[3]
	var inputs int
	var o flyhash.Options
	must.Get(fmt.Sscan(os.Args[2], &inputs, &o.Cells, &o.FanIn, &o.Winners))
	runtime.GOMAXPROCS(1)
	ctx := context.Background()
	work := func() { must.Get(flyhash.New(inputs, o)) }
	if task != "wire" {
		c := must.Get(flyhash.New(inputs, o))
		save := func(name string, data []byte) { must.Do(os.WriteFile(filepath.Join(dir, name), data, 0o600)) }
		var wiring, cells []uint32
		for cell := range o.Cells {
			wiring = append(wiring, must.Get(c.Connections(cell))...)
		}
		save("wiring", raw.Bytes(wiring))
		rows := slices.Collect(slices.Chunk(raw.As[float32](must.Get(os.ReadFile(filepath.Join(dir, "rows")))), inputs))
		if task == "invert" {
			var inverse *flyhash.Inverse
			work = func() { inverse = must.Get(c.Inverse(ctx)) }
			defer func() { save("solved", raw.Bytes(must.Get(inverse.Solve(must.Get(c.Expand(rows[0])))))) }()
		} else {
			work = func() { must.Get(c.HashBatch(ctx, rows, flyhash.HashOptions{})) }
			for _, tag := range must.Get(c.HashBatch(ctx, rows, flyhash.HashOptions{})) {
				cells = append(cells, tag.Cells...)
			}
			save("tags", raw.Bytes(cells))
		}
	}
	best := time.Hour
	var before, after runtime.MemStats
	for range 3 {
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := time.Now()
		work()
		best = min(best, time.Since(start))
		runtime.ReadMemStats(&after)
	}
	fmt.Println(best.Seconds(), after.TotalAlloc-before.TotalAlloc)
}
