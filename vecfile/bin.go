package vecfile

import "encoding/binary"

// The files of the Big ANN benchmarks are little-endian, and only the extension tells the type:
//
//	rows, a uint32 | values in a row, a uint32 | values, row by row

func binFormat(name, kind string) format {
	open := func(src *source) (decoder, error) {
		header, err := src.take(8)
		if err != nil {
			return nil, err
		}
		shape := []int{int(binary.LittleEndian.Uint32(header)), int(binary.LittleEndian.Uint32(header[4:]))}
		return openArray(src, arrayHeader{format: name, number: numbers[kind], shape: shape})
	}
	return format{name: name, extensions: []string{"." + name}, open: open}
}
