//go:build !linux

package raw

const hasHugePages = false

func adviseHugePages([]byte) {}
