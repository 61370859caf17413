// Package raw makes and reinterprets large arrays of numbers without copying them.
// Every supported CPU is little-endian, so an array's bytes are also its form on disk.
package raw

import "unsafe"

// Number is an element type that holds no pointer.
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Make returns n zeros that start on a cache line.
func Make[T Number](n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	return As[T](aligned(make([]byte, size+cacheLine), cacheLine)[:size:size])
}

// MakeHot is Make for an array that is read at random, again and again. A large one gets huge pages
// where the system has them. In a virtual machine those can be several times slower to fill.
func MakeHot[T Number](n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	if size < hugePage || !hasHugePages {
		return Make[T](n)
	}
	pages := (size + hugePage - 1) &^ (hugePage - 1)
	b := aligned(make([]byte, pages+hugePage), hugePage)
	adviseHugePages(b[:pages])
	return As[T](b[:size:size])
}

// PreferHuge asks for huge pages under as much as it can of b, which must hold only zeros.
func PreferHuge(b []byte) {
	if b = aligned(b, hugePage); len(b) >= hugePage {
		adviseHugePages(b[:len(b)&^(hugePage-1)])
	}
}

// aligned drops the bytes of b that precede the first multiple of boundary.
func aligned(b []byte, boundary uintptr) []byte {
	skip := -uintptr(unsafe.Pointer(unsafe.SliceData(b))) & (boundary - 1)
	return b[min(int(skip), len(b)):]
}

// Bytes returns the memory of s.
func Bytes[T Number](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(T(0))))
}

// As returns the whole numbers that b holds. b must be aligned for T.
func As[T Number](b []byte) []T {
	n := len(b) / int(unsafe.Sizeof(T(0)))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// Resize returns s with length n, in new memory if s is too small. The contents are undefined.
func Resize[T Number](s []T, n int) []T {
	if n > cap(s) {
		return Make[T](max(n, 2*cap(s)))[:n]
	}
	return s[:n]
}
