package jpegmean

import (
	"io"
	"slices"
)

// A member is a component as one scan codes it.
type member struct {
	*component
	h, v         int
	first, other *table
	previous     int32
}

type scan struct {
	*decoder
	members []member
	refines bool  // it adds a bit to each first coefficient
	shift   uint8 // low bits that are left to later scans
	block   [64]float32
}

func (d *decoder) readScan(header []byte) error {
	if len(header) < 6 || len(header) != 4+2*int(header[0]) || int(header[0]) > len(d.components) {
		return errDamaged
	}
	s, tail := &scan{decoder: d}, header[len(header)-3:]
	if d.progressive {
		if tail[0] != 0 { // a scan of detail
			return nil
		}
		s.refines, s.shift = tail[2]>>4 != 0, tail[2]&15
	}
	for pair := range slices.Chunk(header[1:len(header)-3], 2) {
		i := slices.IndexFunc(d.components, func(c component) bool { return c.id == pair[0] })
		if i < 0 || pair[1]&0xcc != 0 || d.components[i].scanned != s.refines {
			return errDamaged
		}
		c := &d.components[i]
		m := member{component: c, h: c.h, v: c.v, first: d.tables[0][pair[1]>>4], other: d.tables[1][pair[1]&3]}
		if m.first == nil && !s.refines || m.other == nil && !d.progressive || d.isRGB && len(d.components) == 3 {
			return ErrUnsuited
		}
		c.scanned, s.members = true, append(s.members, m)
	}
	if only := &s.members[0]; len(s.members) == 1 {
		only.h, only.v = 1, 1
		return s.read(len(only.columns), len(only.lines))
	}
	return s.read((d.width-1)/(8*d.mostH)+1, (d.height-1)/(8*d.mostV)+1)
}

// read reads across × down units, each of a few blocks of every member.
func (s *scan) read(across, down int) error {
	s.rest = s.bits.load(s.rest)
	left := s.restart
	for y := range down {
		for x := range across {
			if s.restart > 0 && left == 0 {
				if err := s.startAgain(); err != nil {
					return err
				}
				left = s.restart
			}
			left--
			for i := range s.members {
				if err := s.readUnit(&s.members[i], x, y); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *scan) startAgain() error {
	rest := s.rest
	for len(rest) > 0 && rest[0] == 0xff {
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0] < firstRestart || rest[0] > lastRestart {
		return io.ErrUnexpectedEOF
	}
	s.rest = s.bits.load(rest[1:])
	for i := range s.members {
		s.members[i].previous = 0
	}
	return nil
}

func (s *scan) readUnit(m *member, x, y int) error {
	for line := y * m.v; line < (y+1)*m.v; line++ {
		for column := x * m.h; column < (x+1)*m.h; column++ {
			var columns, lines []share // none for a block that only fills out its unit
			if column < len(m.columns) && line < len(m.lines) {
				columns, lines = m.columns[column], m.lines[line]
			}
			sound := s.readBlock(m, columns, lines)
			if s.bits.at > s.bits.end {
				return io.ErrUnexpectedEOF
			}
			if !sound {
				return errDamaged
			}
		}
	}
	return nil
}

func (s *scan) readBlock(m *member, columns, lines []share) (sound bool) {
	steps := &s.steps[m.steps&3]
	if s.refines {
		m.addFlat(columns, lines, float32(s.bits.bit()<<s.shift)*steps[0])
		return true
	}
	difference, sound := s.bits.difference(m.first)
	m.previous += difference
	first := float32(m.previous<<(s.shift&15)) * steps[0]
	if s.progressive || len(lines) == 0 || columns[0].whole && lines[0].whole {
		m.addFlat(columns, lines, first)
		return sound && (s.progressive || s.bits.detail(m.other, nil, nil) > 0)
	}
	s.block = [64]float32{0: first}
	used := s.bits.detail(m.other, steps, &s.block)
	m.add(columns, lines, &s.block, used)
	return sound && used > 0
}
