package picture

import (
	"encoding/binary"
	"image"
	"image/draw"
)

// A run is pixels, along one axis, that an area covers equally.
type run struct {
	area, from, to int
	weight         float64
}

// longestRun is how many bytes can be summed in 16 bits.
const longestRun = 256

// runs divides an axis into equal areas. Counted in parts of 1/areas of a pixel, each is length long.
func runs(length, areas int) (all []run) {
	for area := range areas {
		for at, end := area*length, (area+1)*length; at < end; {
			pixel := at / areas
			count, covered := 1, min((pixel+1)*areas, end)-at
			if covered == areas {
				count = min((end-at)/areas, longestRun)
			}
			all, at = append(all, run{area, pixel, pixel + count, float64(covered)}), at+count*covered
		}
	}
	return all
}

// sums add up the pixels of an area. The colours have been multiplied by opacity.
type sums struct{ red, green, blue, opacity, known, all float64 }

// add counts some pixels of an image.RGBA, four channels at a time.
func (s *sums) add(pixels []uint8, weight float64) {
	var lanes uint64
	count, known := len(pixels)/4, 0
	for ; len(pixels) >= 4; pixels = pixels[4:] {
		p := uint64(binary.LittleEndian.Uint32(pixels))
		lanes, known = lanes+(p|p<<24&^0xffffffff)&0x00ff00ff00ff00ff, known+int(p>>24+0xff)>>8
	}
	s.red, s.blue = s.red+weight*float64(uint16(lanes)), s.blue+weight*float64(uint16(lanes>>16))
	s.green, s.opacity = s.green+weight*float64(uint16(lanes>>32)), s.opacity+weight*float64(lanes>>48)
	s.known, s.all = s.known+weight*float64(known), s.all+weight*float64(count)
}

// resample returns the mean red, green and blue of across × down equal areas of whole, within which m
// lies. Unless flatten is set, fully transparent pixels are left out, and an area is unknown if it
// has less than half as much of the others as the fullest area has.
func resample(m image.Image, whole image.Rectangle, across, down int, flatten bool) []float32 {
	areas, columns := make([]sums, across*down), runs(whole.Dx(), across)
	strip := image.NewRGBA(image.Rect(0, 0, whole.Dx(), 1))
	for _, lines := range runs(whole.Dy(), down) {
		for y := lines.from; y < lines.to; y++ {
			clear(strip.Pix)
			draw.Draw(strip, strip.Rect, m, image.Pt(0, y), draw.Src)
			for _, r := range columns {
				areas[lines.area*across+r.area].add(strip.Pix[4*r.from:4*r.to], lines.weight*r.weight)
			}
		}
	}
	var fullest float64
	for _, s := range areas {
		fullest = max(fullest, s.known)
	}
	colours := make([]float32, 0, 3*len(areas))
	for _, s := range areas {
		if flatten {
			s.known = s.all
		}
		if white := 255*s.known - s.opacity; s.known > 0 && 2*s.known >= fullest {
			colours = append(colours, float32((s.red+white)/s.known), float32((s.green+white)/s.known), float32((s.blue+white)/s.known))
		} else {
			colours = append(colours, unknown, unknown, unknown)
		}
	}
	return colours
}
