// Package must ends a benchmark's Go side at its first error.
package must

import "log"

// Do ends the program if err is not nil.
func Do(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Get returns value, or ends the program if err is not nil.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
