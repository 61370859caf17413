package vecfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

func TestNPYNumberTypes(t *testing.T) {
	for name, c := range map[string]struct {
		stored any
		want   []float32
	}{
		"b1": {[]uint8{0, 1, 7}, []float32{0, 1, 1}},
		"i1": {[]int8{-128, 127}, []float32{-128, 127}},
		"i2": {[]int16{-32768, 258}, []float32{-32768, 258}},
		"i4": {[]int32{-1 << 31, 66051}, []float32{-1 << 31, 66051}},
		"i8": {[]int64{-1 << 63, 3}, []float32{-1 << 63, 3}},
		"u1": {[]uint8{0, 255}, []float32{0, 255}},
		"u2": {[]uint16{1, 65535}, []float32{1, 65535}},
		"u4": {[]uint32{1, 1 << 31}, []float32{1, 1 << 31}},
		"u8": {[]uint64{1, 1 << 63}, []float32{1, 1 << 63}},
		"f2": {
			[]uint16{0, 0x3c00, 0xc100, 0x7bff, 0x0400, 0x8001, 0xfc00, 0x7e00},
			[]float32{0, 1, -2.5, 65504, 0x1p-14, -0x1p-24, -inf, nan},
		},
		"f4": {[]float32{0.1, nan, inf}, []float32{0.1, nan, inf}},
		"f8": {
			[]float64{0.1, 1e-300, math.NaN(), math.Inf(-1), math.Nextafter(float32Limit, 0)},
			[]float32{0.1, 0, nan, -inf, math.MaxFloat32},
		},
	} {
		for mark, order := range map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian} {
			t.Run(mark+name, func(t *testing.T) {
				wantRows(t, npy(mark+name, "False", fmt.Sprintf("(%d,)", len(c.want)), pack(order, c.stored)), c.want)
			})
		}
	}
}

func TestNPYHeaders(t *testing.T) {
	for version := byte(1); version <= 3; version++ {
		for _, header := range []string{
			"{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }\n",
			`{"shape":(2,1,2,),"fortran_order":False,"descr":"u1"}`,
			"{'descr': '|u1', 'fortran_order': False, 'shape': (2L, 2L)}",
		} {
			wantRows(t, npyWithHeader(version, header, []byte{1, 2, 3, 4}), []float32{1, 2}, []float32{3, 4})
		}
	}
}

func TestNPYFortranOrderFlattensAsCOrder(t *testing.T) {
	stored := []byte{0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11} // arange(12).reshape(2, 2, 3)
	wantRows(t, npy("|u1", "True", "(2, 2, 3)", stored), []float32{0, 1, 2, 3, 4, 5}, []float32{6, 7, 8, 9, 10, 11})
	for descr, stored := range map[string]any{">i2": []int16{1, 3, 2, 4}, ">f8": []float64{1, 3, 2, 4}} {
		wantRows(t, npy(descr, "True", "(2, 2)", pack(binary.BigEndian, stored)), []float32{1, 2}, []float32{3, 4})
	}
}

func TestNPYFortranOrderAcrossBands(t *testing.T) {
	const dim = 512
	const rows = bandSize/(4*dim) + 10
	stored, want := make([]float32, rows*dim), make([]float32, rows*dim)
	for i := range want {
		want[i], stored[i%dim*rows+i/dim] = float32(i), float32(i)
	}
	got, err := readAll(seekable(npy("<f4", "True", fmt.Sprintf("(%d, %d)", rows, dim), little(stored))))
	if err != nil || !slices.Equal(slices.Concat(got...), want) {
		t.Errorf("the rows differ; error %v", err)
	}
}

func TestNPYRefused(t *testing.T) {
	for want, content := range map[string][]byte{
		"f: holds pickled Python objects":   npy("|O", "False", "(2,)", []byte("\x80\x04")),
		`f: holds values of type "<c8"`:     npy("<c8", "False", "(1,)", make([]byte, 8)),
		`f: holds values of type "<U2"`:     npy("<U2", "False", "(1,)", make([]byte, 8)),
		"f: holds a structured array":       npyWithHeader(3, "{'descr': [('é', '<f4')], 'fortran_order': False, 'shape': (1,)}", nil),
		"f: holds a single number":          npy("<f4", "False", "()", make([]byte, 4)),
		"f: holds no rows":                  npy("<f4", "False", "(0, 3)", nil),
		"f: its rows hold no values":        npy("<f4", "False", "(3, 0)", nil),
		"f: the npy header is damaged":      npy("<f4", "False", "(-1, 3)", nil),
		"f: npy version 4.0":                npyWithHeader(4, "{}", nil),
		"claims to be 4294967295 bytes":     []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"),
		"an axis is longer than any file":   npy("<f4", "False", "(99999999999999999999, 3)", nil),
		"which no file can hold":            npy("<f4", "False", "(4294967296, 4294967296)", nil),
		"f: row 1: column 0 is -1e+39, too": npy("<f8", "False", "(2, 2)", little([]float64{1, 2, -1e39, 4})),
	} {
		for _, in := range deliveries(content) {
			wantError(t, in, want)
		}
	}
}

func FuzzNPY(f *testing.F) {
	fuzz(f,
		npy("<f4", "False", "(2, 2)", little([]float32{1, 2, 3, nan})),
		npy(">f2", "True", "(2, 2, 3)", make([]byte, 24)),
		npy("<f8", "False", "(2,)", little([]float64{1, 1e300})),
		npyWithHeader(2, "{'descr': '|b1', 'fortran_order': True, 'shape': (1099511627776, 9)}", nil),
	)
}
