// Package flymem is an associative memory for vectors. A [Memory] answers two questions about what
// it has stored:
//
//   - [Memory.Search]: what is like this? Learned cells, after the fruit fly's olfactory circuit,
//     pick the few rows worth looking at.
//   - [Memory.Recall]: what is the whole of this? A modern Hopfield update restores a stored row
//     from a partial or noisy cue, and says when it cannot.
//
// There is no training step and nothing to tune: a search is given the accuracy that it should
// reach. The zero value of every options type holds the defaults. No call changes or keeps a slice
// of its caller's.
//
// Packages flyhash and hopfield hold the two algorithms on their own.
package flymem
