package index

import (
	"os"
	"strconv"
)

func env(name string, v float32) float32 {
	if f, err := strconv.ParseFloat(os.Getenv(name), 32); err == nil {
		return float32(f)
	}
	return v
}

var (
	tuneLean   = env("LEAN", 0.4)
	tuneCells  = env("CELLS", 3)
	tuneShare  = env("SHARE", 0.25)
	tunePasses = env("PASSES", 6)
	tunePer    = env("PER", 40)
	tuneRound  = env("ROUND", 16)
	tuneTake   = env("TAKE", 1)
	tuneNarrow = env("NARROW", 0.1)
	tuneWide   = env("WIDE", 2.5)
	tuneSoar   = env("SOAR", 1)
)

var Stats struct{ Blocks, Rescored, Rounds, Exact int }
