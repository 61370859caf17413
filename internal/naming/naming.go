// Package naming tells what the names of a table's columns say about them.
package naming

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Stem splits a name from the number that ends it, if one does.
func Stem(name string) (stem string, n int, ok bool) {
	name = strings.TrimRight(name, "])")
	stem = strings.TrimRight(name, "0123456789")
	n, err := strconv.Atoi(name[len(stem):])
	return stem, n, err == nil
}

// Runs returns the numbers that follow each stem, and how many of the names are in a run, such as
// pixel1, pixel2 and so on.
func Runs(names []string) (runs map[string][]int, inRuns int) {
	runs = map[string][]int{}
	for _, name := range names {
		if stem, n, ok := Stem(name); ok {
			runs[stem] = append(runs[stem], n)
		}
	}
	for _, run := range runs {
		// Names such as CD4, CD8, IL2 and IL6 end in numbers, but do not count.
		counts := len(run) > 1 && slices.Min(run) <= 1 && slices.Max(run)-slices.Min(run) == len(run)-1
		if counts || len(run) > 2 && 2*len(run) >= len(names) {
			inRuns += len(run)
		}
	}
	return runs, inRuns
}

// AreWords reports whether names are those of separate quantities, such as weight and sugar, which
// may well be in different units. A run, numbers such as wavelengths, and the coordinates x, y and z
// are not.
func AreWords(names []string) bool {
	stems := map[string]bool{}
	for _, name := range names {
		if stem, _, numbered := Stem(name); numbered {
			name = stem
		}
		stems[name] = true
	}
	_, inRuns := Runs(names)
	return slices.ContainsFunc(names, isWord) && inRuns < len(names) && (len(stems) > 1 || len(names) == 1)
}

// isWord reports whether a name has a letter before any digit, and is no coordinate.
func isWord(name string) bool {
	letter, digit := strings.IndexFunc(name, unicode.IsLetter), strings.IndexFunc(name, unicode.IsDigit)
	coordinate := len(name) == 1 && strings.Contains("xyzXYZ", name)
	return letter >= 0 && (digit < 0 || letter < digit) && !coordinate
}
