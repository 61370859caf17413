package flymem

import (
	"fmt"
	"math"
	"strings"

	"github.com/flymem/flymem/internal/index"
)

// Metric is the way that a store measures distance. Smaller is nearer under all of them.
type Metric string

const (
	// L2 is Euclidean distance, not squared.
	L2 = Metric(index.L2)
	// Cosine is 1 - the cosine of the angle between two vectors. Neither may be all zeros.
	Cosine = Metric(index.Cosine)
	// Dot is minus the dot product.
	Dot = Metric(index.Dot)
)

// ParseMetric returns the metric with the given name, in any case.
func ParseMetric(name string) (Metric, error) {
	switch metric := Metric(strings.ToLower(name)); metric {
	case L2, Cosine, Dot:
		return metric, nil
	}
	return "", fmt.Errorf("unknown metric %q; use l2, cosine or dot", name)
}

// distance returns the distance of a neighbour as users see it.
func (m Metric) distance(n index.Neighbour) float64 {
	if m == L2 {
		return math.Sqrt(n.Distance)
	}
	return n.Distance
}

// forCues returns the metric that cues are measured with.
func (m Metric) forCues() Metric {
	if m == Dot {
		return L2
	}
	return m
}
