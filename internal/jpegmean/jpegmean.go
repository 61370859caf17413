// Package jpegmean shrinks a JPEG picture to the means of a grid of areas, without working out its pixels.
//
// A pixel is a linear function of its block's coefficients, so the mean of an area is one too. A block
// that lies within one area adds only its first coefficient, and one on a border adds a weighted sum
// of them. All that remains of decoding is the Huffman code, and no memory is needed for the picture.
// The format is that of ITU-T T.81.
package jpegmean

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

var (
	// ErrUnsuited means that the picture must be decoded in full: it is neither grey nor YCbCr, has a
	// rare coding, or is progressive and not much larger than the grid.
	ErrUnsuited = errors.New("the JPEG must be decoded in full")

	errDamaged = errors.New("the JPEG is damaged")
)

// The markers that matter here.
const (
	baseline     = 0xc0
	extended     = 0xc1
	progressive  = 0xc2
	huffman      = 0xc4
	firstRestart = 0xd0
	lastRestart  = 0xd7
	startOfImage = 0xd8
	endOfImage   = 0xd9
	startOfScan  = 0xda
	quantisation = 0xdb
	restartEvery = 0xdd
	adobe        = 0xee
)

// coarseSide is how many pixels across an area must be for the means of blocks to stand for its own.
// Then the later scans of a progressive picture, which hold the detail, need not be read.
const coarseSide = 32

type decoder struct {
	across, down  int // areas
	width, height int // pixels
	progressive   bool
	isRGB         bool
	components    []component
	mostH, mostV  int
	steps         [4][64]float32 // of quantisation, in zigzag order
	tables        [2][4]*table   // for first coefficients, and for the others
	restart       int
	rest          []byte
	bits          bitReader
}

// Means returns the red, green and blue, from 0 to 255, of across × down equal areas, line by line.
// They differ from the means of decoded pixels only where those are rounded or clipped.
func Means(content []byte, across, down int) ([]float32, error) {
	d := &decoder{across: across, down: down, rest: content}
	for {
		marker, body, err := d.segment()
		if marker == endOfImage || err != nil && !d.progressive && d.complete() {
			break
		}
		if err == nil {
			err = d.use(marker, body)
		}
		if err != nil {
			return nil, err
		}
	}
	if !d.complete() {
		return nil, io.ErrUnexpectedEOF
	}
	return d.colours(), nil
}

func (d *decoder) complete() bool {
	for _, c := range d.components {
		if !c.scanned {
			return false
		}
	}
	return len(d.components) > 0
}

// segment returns the next marker and its body, passing over any coded data before it.
func (d *decoder) segment() (marker byte, body []byte, _ error) {
	for marker == 0 || marker == 0xff || marker >= firstRestart && marker <= startOfImage {
		i := bytes.IndexByte(d.rest, 0xff)
		if i < 0 || i+1 == len(d.rest) {
			return 0, nil, io.ErrUnexpectedEOF
		}
		marker, d.rest = d.rest[i+1], d.rest[i+1:]
	}
	if marker == endOfImage {
		return marker, nil, nil
	}
	if len(d.rest) < 3 {
		return 0, nil, io.ErrUnexpectedEOF
	}
	end := 1 + max(int(binary.BigEndian.Uint16(d.rest[1:])), 2)
	if end > len(d.rest) {
		return 0, nil, io.ErrUnexpectedEOF
	}
	body, d.rest = d.rest[3:end], d.rest[end:]
	return marker, body, nil
}

func (d *decoder) use(marker byte, body []byte) error {
	switch {
	case marker == baseline || marker == extended || marker == progressive:
		d.progressive = marker == progressive
		return d.readFrame(body)
	case marker == huffman:
		return d.readTables(body)
	case marker&0xf0 == baseline:
		return ErrUnsuited
	case marker == quantisation:
		return d.readSteps(body)
	case marker == restartEvery && len(body) == 2:
		d.restart = int(binary.BigEndian.Uint16(body))
	case marker == adobe && len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")):
		d.isRGB = body[11] == 0
	case marker == startOfScan:
		return d.readScan(body)
	}
	return nil
}

func (d *decoder) readFrame(body []byte) error {
	if d.components != nil || len(body) < 6 || len(body) != 6+3*int(body[5]) {
		return errDamaged
	}
	d.height, d.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	count, coarse := body[5], d.width >= coarseSide*d.across && d.height >= coarseSide*d.down
	if body[0] != 8 || count != 1 && count != 3 || d.width == 0 || d.height == 0 || d.progressive && !coarse || body[6] == 'R' {
		return ErrUnsuited
	}
	for body = body[6:]; len(body) > 0; body = body[3:] {
		c := component{id: body[0], h: int(body[1] >> 4), v: int(body[1] & 15), steps: body[2]}
		if min(c.h, c.v) < 1 || max(c.h, c.v) > 4 || c.steps > 3 {
			return errDamaged
		}
		d.components, d.mostH, d.mostV = append(d.components, c), max(d.mostH, c.h), max(d.mostV, c.v)
	}
	for i := range d.components {
		c := &d.components[i]
		c.columns = shares(float64(d.width*c.h)/float64(d.mostH), d.across)
		c.lines = shares(float64(d.height*c.v)/float64(d.mostV), d.down)
		c.across, c.means = d.across, make([]float32, d.across*d.down)
	}
	return nil
}

func (d *decoder) readSteps(body []byte) error {
	for len(body) > 0 {
		size, slot := 1+int(body[0]>>4), body[0]&15
		if size > 2 || slot > 3 || len(body) < 1+64*size {
			return errDamaged
		}
		for k := range 64 {
			step := int(body[(k+1)*size])
			if size == 2 {
				step |= int(body[2*k+1]) << 8
			}
			d.steps[slot][k] = float32(step)
		}
		body = body[1+64*size:]
	}
	return nil
}

func (d *decoder) colours() []float32 {
	colours := make([]float32, 0, 3*d.across*d.down)
	level := func(v float32) float32 { return min(max(v+128, 0), 255) }
	for i, y := range d.components[0].means {
		var cb, cr float32
		if len(d.components) == 3 {
			cb, cr = d.components[1].means[i], d.components[2].means[i]
		}
		colours = append(colours, level(y+1.402*cr), level(y-0.344136*cb-0.714136*cr), level(y+1.772*cb))
	}
	return colours
}
