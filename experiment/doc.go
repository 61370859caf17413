// Package experiment repeats the experiments of the papers behind flymem, and draws their results.
//
// [Reproductions] lists them. Each gives a [Report]: its protocol, the published figures beside the
// measured ones, and a picture. Every run is seeded, so it measures the same figures each time.
package experiment
