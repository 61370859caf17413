package index

// CompareIDs orders ids as ties between their rows are broken.
func CompareIDs(a, b []byte) int { return compareIDs(a, b) }
