// Package kernel holds flymem's hot loops.
//
// Each has an exported wrapper that checks lengths, a plain Go reference (its name ends in Go)
// that defines the result, and one assembly version for each CPU tier, written by the program in
// _generate. A wrong length is a fault in the caller, and panics.
package kernel

//go:generate go run -C _generate .

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// Tier is a set of CPU features with kernels of its own.
type Tier int

// The tiers, slowest first.
const (
	Generic Tier = iota
	AVX2
	AVX512
)

var tierNames = []string{"generic", "avx2", "avx512"}

func (t Tier) String() string { return tierNames[t] }

var active, errCap = capped(best(), os.Getenv("FLYMEM_CPU"))

// Active returns the tier in use: the best that the CPU has, unless FLYMEM_CPU names a lower one.
// The error reports a FLYMEM_CPU that names no tier, and so caps nothing.
func Active() (Tier, error) { return active, errCap }

// EachTier calls f with each tier up to the active one in use. It is for tests, and nothing else
// may call a kernel meanwhile.
func EachTier(f func(Tier)) {
	top := active
	defer func() { active = top }()
	for active = Generic; active <= top; active++ {
		f(active)
	}
}

func best() Tier {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return Generic
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VNNI && x.HasAVX512VBMI &&
		x.HasAVX512VPOPCNTDQ:
		return AVX512
	default:
		return AVX2
	}
}

func capped(tier Tier, limit string) (Tier, error) {
	if limit == "" {
		return tier, nil
	}
	named := slices.Index(tierNames, strings.ToLower(limit))
	if named < 0 {
		return tier, fmt.Errorf("FLYMEM_CPU is %q; use one of %s", limit, strings.Join(tierNames, ", "))
	}
	return min(tier, Tier(named)), nil
}

const (
	// Lanes is the number of float32 values in the widest register.
	Lanes = 16
	// Align is the multiple that the width of int8 rows, sign codes and panels must be.
	Align = 64
)

// Pad rounds n up to a multiple of Align.
func Pad(n int) int { return (n + Align - 1) &^ (Align - 1) }

func require(ok bool) {
	if !ok {
		panic("kernel: lengths do not match")
	}
}
