package hopfield

import "fmt"

// States names the two values that a unit can take. A unit that is on is 1.
type States int

const (
	// PlusMinus units are −1 or 1. They hold about twice as many patterns.
	PlusMinus States = iota
	// ZeroOne units are 0 or 1, as in the 1982 paper.
	ZeroOne
)

const on int8 = 1

// off returns the value of a unit that is off.
func (s States) off() int8 {
	if s == ZeroOne {
		return 0
	}
	return -1
}

// check requires state to have the given number of units, each on or off.
func (s States) check(state []int8, units int) error {
	if len(state) != units {
		return fmt.Errorf("has %d units, want %d", len(state), units)
	}
	for unit, v := range state {
		if v != on && v != s.off() {
			return fmt.Errorf("unit %d is %d, want %d or %d", unit, v, s.off(), on)
		}
	}
	return nil
}
