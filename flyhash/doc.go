// Package flyhash hashes vectors as the fruit fly's olfactory circuit hashes
// odours (Dasgupta, Stevens and Navlakha 2017, "A neural algorithm for a
// fundamental computing problem").
//
// A [Circuit] has many more cells than inputs, and each cell adds up a few
// inputs chosen at random. With A for that matrix of zeros and ones, a row x
// expands to
//
//	y = A(x − mean(x))
//
// where mean(x) is the row's own scalar mean. Its [Tag] is the set of cells
// with the largest y, the winners. Similar rows share winners, which [Overlap]
// counts.
//
// # Determinism
//
// The same options and row give the same tag, bit for bit, on every CPU and Go
// version, alone or in a batch, on any number of threads. The mean is summed in
// float64 from first input to last, each x − mean(x) is rounded to float32, and
// a cell adds its inputs in float32 in ascending order. Of cells whose sums are
// then equal, the lowest wins.
package flyhash
