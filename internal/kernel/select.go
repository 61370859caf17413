package kernel

import (
	"math"

	"github.com/flymem/flymem/internal/raw"
)

// ArgMin returns the place of the first smallest key. No key may be NaN, here or in a Selector.
func ArgMin(keys []float32) int { return argMin(keys) }

func argMinGo(keys []float32) (place int) {
	for i, key := range keys {
		if key < keys[place] {
			place = i
		}
	}
	return place
}

// Kth returns a limit that the k smallest keys are within, and no others unless they tie.
// There are at least k keys.
func Kth(keys []float32, k int) float32 { return bisect(keys, k, k) }

// List is a list of ids, each with a key. The zero value is empty.
type List struct {
	Keys []float32
	IDs  []uint32
}

// Len returns the number of entries.
func (l *List) Len() int { return len(l.Keys) }

// Resize sets the length to n, and leaves the room past it that kernels write to. Entries that
// were there stay; new ones are undefined.
func (l *List) Resize(n int) {
	if n+Lanes > cap(l.Keys) {
		keys, ids := raw.Make[float32](2*n+Lanes), raw.Make[uint32](2*n+Lanes)
		copy(keys, l.Keys)
		copy(ids, l.IDs)
		l.Keys, l.IDs = keys, ids
	}
	l.Keys, l.IDs = l.Keys[:n], l.IDs[:n]
}

// Add appends an entry.
func (l *List) Add(key float32, id uint32) {
	n := l.Len()
	l.Resize(n + 1)
	l.Keys[n], l.IDs[n] = key, id
}

// Filter sets l to the entries of from with lo < key ≤ hi, in their order. from may be l.
func (l *List) Filter(from *List, lo, hi float32) {
	l.Resize(from.Len())
	n := between(l.Keys, l.IDs, from.Keys, from.IDs[:from.Len()], lo, hi)
	l.Keys, l.IDs = l.Keys[:n], l.IDs[:n]
}

// AtMost sets l to the entries of from with -Inf < key ≤ limit, in their order. from may be l.
func (l *List) AtMost(from *List, limit float32) { l.Filter(from, float32(math.Inf(-1)), limit) }

func betweenGo(toKeys []float32, toIDs []uint32, keys []float32, ids []uint32, lo, hi float32) (n int) {
	for i, key := range keys {
		if key <= hi && key > lo {
			toKeys[n], toIDs[n] = key, ids[i]
			n++
		}
	}
	return n
}

// Selector picks the smallest of many keys without a heap. The zero value is ready to use.
// It is not safe for concurrent use.
type Selector struct {
	minima  []float32
	places  []uint32
	winners List
}

// Places returns 0, 1, and so on below n. The caller must not change them.
func (s *Selector) Places(n int) []uint32 {
	for len(s.places) < n {
		s.places = append(s.places, uint32(len(s.places)))
	}
	return s.places[:n]
}

// Threshold returns a limit that at least k keys are within, and seldom many more.
// If there are no more than k keys, it returns +Inf.
func (s *Selector) Threshold(keys []float32, k int) float32 {
	if k >= len(keys) {
		return float32(math.Inf(1))
	}
	// The k smallest minima of 3k groups are k different keys, and few others are as small.
	const unit = 2 * Lanes
	if groups := (3*k + unit - 1) &^ (unit - 1); len(keys) >= 3*groups {
		s.minima = raw.Resize(s.minima, groups)
		minima(s.minima, keys[:len(keys)&^(unit-1)])
		keys = s.minima
	}
	return bisect(keys, k, k+k/4)
}

// Smallest returns the k smallest keys with their places, in order of place. Ties go to the
// lowest place. k is positive, and no key is -Inf. The next call overwrites the result.
func (s *Selector) Smallest(keys []float32, k int) *List {
	w := &s.winners
	w.AtMost(&List{keys, s.Places(len(keys))}, s.Threshold(keys, k))
	if w.Len() <= k {
		return w
	}
	limit := Kth(w.Keys, k)
	w.AtMost(w, limit)
	if w.Len() > k {
		w.dropLastTies(limit, w.Len()-k)
	}
	return w
}

// dropLastTies removes the last surplus entries whose key is limit.
func (l *List) dropLastTies(limit float32, surplus int) {
	start := l.Len()
	for surplus > 0 {
		if start--; l.Keys[start] == limit {
			surplus--
		}
	}
	n := start
	for i := start; i < l.Len(); i++ {
		if l.Keys[i] != limit {
			l.Keys[n], l.IDs[n] = l.Keys[i], l.IDs[i]
			n++
		}
	}
	l.Resize(n)
}

// minimaGo sets dst[g] to the smallest key whose place is g modulo len(dst).
func minimaGo(dst, keys []float32) {
	for g := range dst {
		dst[g] = float32(math.Inf(1))
		for i := g; i < len(keys); i += len(dst) {
			dst[g] = min(dst[g], keys[i])
		}
	}
}

// bisectGo returns a limit that from least to most keys are within or, where ties rule that out,
// the smallest limit that more are within. It halves a range of integers that rank like the keys.
func bisectGo(keys []float32, least, most int) float32 {
	reorder := func(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }
	value := func(rank int64) float32 { return math.Float32frombits(uint32(reorder(int32(rank)))) }
	lo, hi := int64(math.MaxInt32), int64(math.MinInt32)
	for _, key := range keys {
		rank := int64(reorder(int32(math.Float32bits(key))))
		lo, hi = min(lo, rank), max(hi, rank)
	}
	for lo < hi {
		middle, count := (lo+hi)>>1, 0
		limit := value(middle)
		for _, key := range keys {
			if key <= limit {
				count++
			}
		}
		if count < least {
			lo = middle + 1
		} else if hi = middle; count <= most {
			break
		}
	}
	return value(hi)
}
