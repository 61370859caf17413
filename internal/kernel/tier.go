// Package kernel holds flymem's hot loops.
//
// Each has an exported wrapper that checks lengths, a plain Go reference (its name ends in Go)
// that defines the result, and assembly versions for the CPU tiers. The program in _generate writes
// those for amd64. Those for arm64 are written by hand, and where there is none the reference runs.
// A wrong length is a fault in the caller, and panics.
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
	NEON
	AVX2
	AVX512
)

var tierNames = []string{"generic", "neon", "avx2", "avx512"}

// String returns the name that FLYMEM_CPU takes.
func (t Tier) String() string { return tierNames[t] }

var (
	usable, errCap = capped(supported(), os.Getenv("FLYMEM_CPU"))
	active         = slices.Max(usable)
)

// Active returns the tier in use: the best that the CPU has, unless FLYMEM_CPU names a lower one.
// The error reports a FLYMEM_CPU that names no tier, and so caps nothing.
func Active() (Tier, error) { return active, errCap }

// EachTier calls f with each tier that the CPU has, up to the active one, in use. It is for tests,
// and nothing else may call a kernel meanwhile.
func EachTier(f func(Tier)) {
	top := active
	defer func() { active = top }()
	for _, active = range usable {
		f(active)
	}
}

// supported returns the tiers that the CPU has, slowest first.
func supported() []Tier {
	x, arm := &cpu.X86, &cpu.ARM64
	switch {
	case arm.HasFP && arm.HasASIMD && arm.HasASIMDDP: // DP is the dot product, SDOT
		return []Tier{Generic, NEON}
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return []Tier{Generic}
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VNNI && x.HasAVX512VBMI &&
		x.HasAVX512VPOPCNTDQ:
		return []Tier{Generic, AVX2, AVX512}
	default:
		return []Tier{Generic, AVX2}
	}
}

// capped returns the tiers that are not above the one that limit names.
func capped(tiers []Tier, limit string) ([]Tier, error) {
	if limit == "" {
		return tiers, nil
	}
	named := slices.Index(tierNames, strings.ToLower(limit))
	if named < 0 {
		return tiers, fmt.Errorf("FLYMEM_CPU is %q; use one of %s", limit, strings.Join(tierNames, ", "))
	}
	above, _ := slices.BinarySearch(tiers, Tier(named)+1)
	return tiers[:above], nil
}

const (
	// Lanes is the number of float32 values in the widest register.
	Lanes = 16
	// Align is the multiple that the width of int8 rows, sign codes and panels must be.
	Align = 64
)

// Pad rounds n up to a multiple of Align.
func Pad(n int) int { return (n + Align - 1) &^ (Align - 1) }

// PadLanes rounds n up to a multiple of Lanes.
func PadLanes(n int) int { return (n + Lanes - 1) &^ (Lanes - 1) }

func require(ok bool) {
	if !ok {
		panic("kernel: lengths do not match")
	}
}
