package vecfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zlib"
)

// writePNG writes a picture of 8-bit channels, whose lines draw fills in from the top. It takes every
// line as its difference from the one above, where image/png spends most of its time in trying five filters.
func writePNG(ctx context.Context, out io.Writer, shape Picture, draw func(y int, line []byte)) error {
	const depth, filterUp = 8, 2
	colourType := [...]byte{1: 0, 2: 4, 3: 2, 4: 6}[shape.Channels]
	header := binary.BigEndian.AppendUint32(nil, uint32(shape.Width))
	header = binary.BigEndian.AppendUint32(header, uint32(shape.Height))
	if _, err := io.WriteString(out, "\x89PNG\r\n\x1a\n"); err != nil {
		return err
	}
	if _, err := (pngChunks{out, "IHDR"}).Write(append(header, depth, colourType, 0, 0, 0)); err != nil {
		return err
	}
	data := bufio.NewWriterSize(pngChunks{out, "IDAT"}, 64<<10)
	packer, err := zlib.NewWriterLevel(data, zlib.BestSpeed)
	if err != nil {
		return err
	}
	size := shape.Width * shape.Channels
	line, above, filtered := make([]byte, size), make([]byte, size), make([]byte, 1+size)
	filtered[0] = filterUp
	for y := range shape.Height {
		draw(y, line)
		for i, v := range line {
			filtered[1+i] = v - above[i]
		}
		if _, err := packer.Write(filtered); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		line, above = above, line
	}
	if err := cmp.Or(packer.Close(), data.Flush()); err != nil {
		return err
	}
	_, err = pngChunks{out, "IEND"}.Write(nil)
	return err
}

// pngChunks makes each write a chunk of one kind: length, kind, data and checksum.
type pngChunks struct {
	out  io.Writer
	kind string
}

func (c pngChunks) Write(data []byte) (int, error) {
	head := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), c.kind...)
	sum := crc32.Update(crc32.ChecksumIEEE(head[4:]), crc32.IEEETable, data)
	for _, part := range [][]byte{head, data, binary.BigEndian.AppendUint32(nil, sum)} {
		if _, err := c.out.Write(part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
