package vecfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
)

var sixValues = []float32{1, 2, 3, 4, 5, 6}

// archiveOf zips members that are given as a name and then its content.
func archiveOf(method uint16, members ...string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(members, 2) {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: pair[0], Method: method}) // a bytes.Buffer takes everything
		_, _ = member.Write([]byte(pair[1]))
	}
	_ = w.Close()
	return b.Bytes()
}

func safetensorsOf(header string, data ...[]byte) []byte {
	return slices.Concat(little(uint64(len(header))), []byte(header), slices.Concat(data...))
}

func threeTensors() []byte {
	return safetensorsOf(`{"__metadata__":{"format":"pt"},"b":{"dtype":"BF16","shape":[2],"data_offsets":[24,28]},`+
		`"a":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]},"c":{"dtype":"F16","shape":[2,1],"data_offsets":[28,32]}}`,
		little(sixValues), little([]uint16{0x3fc0, 0xc040, 0x3c00, 0xb800}))
}

func TestNPZ(t *testing.T) {
	byRow, byColumn := string(npy("<f4", "False", "(2, 3)", little(sixValues))), string(npy("<f4", "True", "(2, 3)", little(sixValues)))
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		wantVectors(t, "f", archiveOf(method, "a.npy", byRow), Options{}, sixValues[:3], sixValues[3:])
		two := archiveOf(method, "a.npy", byRow, "b.npy", byColumn)
		wantVectors(t, "f", two, Options{Array: "b"}, []float32{1, 3, 5}, []float32{2, 4, 6})
		wantRefusal(t, "f", two, Options{}, `holds 2 arrays; choose one with --array: "a", "b"`)
		wantRefusal(t, "f", two, Options{Array: "c"}, `no array is named "c"`)
		wantRefusal(t, "f", two[:len(two)-9], Options{}, "truncated")
		wantRefusal(t, "f", archiveOf(method, "a.npy", strings.Replace(byRow, "(2,", "(9,", 1)), Options{}, "claims 9 rows")
	}
	flipped := archiveOf(zip.Store, "a.npy", byRow)
	flipped[bytes.Index(flipped, little(sixValues))] ^= 1
	wantRefusal(t, "f", flipped, Options{}, "damaged")
}

func TestNPZWithFalseSize(t *testing.T) {
	content := npy("<f4", "True", "(1000000000, 4)", nil)
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	member, err := w.CreateRaw(&zip.FileHeader{Name: "a.npy", CRC32: crc32.ChecksumIEEE(content),
		CompressedSize64: uint64(len(content)), UncompressedSize64: uint64(len(content)) + 16e9})
	mustSucceed(t, err)
	_, err = member.Write(content)
	mustSucceed(t, err)
	mustSucceed(t, w.Close())
	wantRefusal(t, "f", b.Bytes(), Options{}, "claims more than it can hold")
}

func TestSafetensors(t *testing.T) {
	b := threeTensors()
	wantVectors(t, "f", b, Options{Array: "a"}, sixValues[:3], sixValues[3:])
	wantVectors(t, "f", b, Options{Array: "b"}, []float32{1.5, -3})
	wantVectors(t, "f", b, Options{Array: "c"}, []float32{1}, []float32{-0.5})
	wantRefusal(t, "f", b, Options{}, `--array: "a" [2 × 3], "b" [2], "c" [2 × 1]`)
	wantRefusal(t, "f", b[:len(b)-1], Options{Array: "a"}, "truncated")
	wantRefusal(t, "f", bytes.Replace(b, []byte("[2,3]"), []byte("[2,4]"), 1), Options{Array: "a"}, "span 24 bytes, not 32")
	header := `{"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`
	wantVectors(t, "f", safetensorsOf(header+strings.Repeat(" ", 0x280-len(header)), []byte{7}), Options{}, []float32{7})
}

func TestVecsAndBin(t *testing.T) {
	want := [][]float32{{1, 2}, {3, 4}}
	for name, values := range map[string]any{"f.fvecs": sixValues[:4], "f.bvecs": []uint8{1, 2, 3, 4}, "f.ivecs": []int32{1, 2, 3, 4}} {
		data, dim := little(values), little(int32(2))
		b := slices.Concat(dim, data[:len(data)/2], dim, data[len(data)/2:])
		wantVectors(t, name, b, Options{}, want...)
		wantRefusal(t, name, b[:len(b)-1], Options{}, "truncated")
		b[len(b)/2] = 3
		wantRefusal(t, name, b, Options{}, "row 1: has 3 values, but the first row has 2")
		wantRefusal(t, name, little(int32(MaxDim+1)), Options{}, "limit of 65536")
	}
	for name, values := range map[string]any{"f.fbin": sixValues[:4], "f.u8bin": []uint8{1, 2, 3, 4}, "f.i8bin": []int8{1, 2, 3, 4}} {
		wantVectors(t, name, slices.Concat(little([]uint32{2, 2}), little(values)), Options{}, want...)
		wantRefusal(t, name, slices.Concat(little([]uint32{1 << 31, 2}), little(values)), Options{}, "truncated")
	}
	wantVectors(t, "f", append(little([]uint32{1, 1}), 0xff), Options{Format: "i8bin"}, []float32{-1})
}

func TestTransposedArray(t *testing.T) {
	transpose := Options{Transpose: true}
	wantVectors(t, "f", npy("<f4", "False", "(2, 3)", little(sixValues)), transpose, []float32{1, 4}, []float32{2, 5}, []float32{3, 6})
	wantVectors(t, "f", npy(">f4", "True", "(2, 3)", pack(binary.BigEndian, sixValues)), transpose, sixValues[:2], sixValues[2:4], sixValues[4:])
	wantVectors(t, "f", npy("<f4", "False", "(2,)", little(sixValues[:2])), transpose, []float32{1}, []float32{2})
	wantVectors(t, "f", threeTensors(), Options{Array: "c", Transpose: true}, []float32{1, -0.5})
	wantRefusal(t, "f", npy("<f4", "False", "(1, 2, 3)", little(sixValues)), transpose, "two axes")
	wantRefusal(t, "f", npy("|u1", "False", "(1, 65537)", make([]byte, MaxDim+1)), Options{}, "use --transpose")
}

func TestReadMatrix(t *testing.T) {
	for _, content := range [][]byte{
		npy("<f4", "False", "(6, 1)", little(sixValues)),
		npy("<f4", "True", "(6, 1)", little(sixValues)),
		npy(">f4", "False", "(6, 1)", pack(binary.BigEndian, sixValues)),
	} {
		for way, in := range deliveries(content) {
			r, err := NewReader("f", in, Options{})
			mustSucceed(t, err)
			_, err = r.Read()
			mustSucceed(t, err)
			if got, err := r.ReadMatrix(); err != nil || !slices.Equal(got, sixValues[1:]) {
				t.Errorf("%s: got %v, %v", way, got, err)
			}
		}
		damaged := gzipped(content)
		damaged[len(damaged)-6] ^= 1
		r, err := NewReader("f", seekable(damaged), Options{})
		if err == nil {
			_, err = r.ReadMatrix()
		}
		if !errors.Is(err, gzip.ErrChecksum) {
			t.Errorf("got %v for a wrong checksum", err)
		}
	}
}

func TestForeignFiles(t *testing.T) {
	for content, want := range map[string]string{
		"\x89HDF\r\n\x1a\n\x00": `h5py.File("f")`,
		"\x80\x04\x95\x10":      "pickle",
		olderTorchMagic:         "torch.load",
		"ARROW1\x00\x00":        "read_feather",

		string(archiveOf(zip.Store, "t/data.pkl", "")):                                                     "torch.load",
		string(archiveOf(zip.Store, "a.csv", "")):                                                          "unpack it",
		string(archiveOf(zip.Store, "indices.npy", "", "format.npy", "", "shape.npy", "", "data.npy", "")): "sparse",
	} {
		wantRefusal(t, "f", []byte(content), Options{}, want)
	}
}

func FuzzNPZ(f *testing.F) {
	member := string(npy("<f4", "True", "(2, 3)", little(sixValues)))
	fuzzNamed(f, "f", archiveOf(zip.Store, "a.npy", member), archiveOf(zip.Deflate, "a.npy", member))
}

func FuzzSafetensors(f *testing.F) {
	fuzzNamed(f, "f", threeTensors(), safetensorsOf(`{"a":{"dtype":"BF16","shape":[2,6],"data_offsets":[0,24]}}`, little(sixValues)))
}

func FuzzVecs(f *testing.F) { fuzzNamed(f, "f.fvecs", little([]int32{2, 5, 6, 2, 7, 8})) }

func FuzzBin(f *testing.F) { fuzzNamed(f, "f.fbin", little([]int32{2, 2, 5, 6, 7, 8})) }
