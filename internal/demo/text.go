package demo

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	panelsAcross = 4
	textGap      = "  "
)

// Colours from the 256 of xterm.
const (
	firstGrey, lastGrey = 234, 255
	hiddenColour        = 24
)

// AppendText appends the show as lines of at most 80 columns, with two pixels to a character.
// With shades it uses a terminal's 256 colours; without, it is plain text in black and white.
func (s *Show) AppendText(b []byte, shades bool) []byte {
	pair := appendPlainPair
	if shades {
		pair = appendShadedPair
	}
	cues, answers := s.recallPanels()
	b = fmt.Appendf(b, "%s\n\n%s\n\n", s.introduction(), recallHeading)
	b = appendPanels(b, cues, pair)
	b = appendLine(b, cues, func(b []byte, _ panel) []byte { return appendCentred(b, "↓") })
	b = appendPanels(b, answers, pair)
	b = fmt.Appendf(b, "\n%s\n\n", searchHeading)
	b = appendPanels(b, s.searchPanels(), pair)
	return append(b, "\nNext: flymem add STORE vectors.npy, then flymem search or flymem recall.\n"...)
}

// appendPanels draws panels side by side. pair draws a pixel and the one below it.
func appendPanels(b []byte, panels []panel, pair func(b []byte, upper, lower float32) []byte) []byte {
	for y := 0; y < side; y += 2 {
		b = appendLine(b, panels, func(b []byte, p panel) []byte {
			switch {
			case p.ink != nil:
				for x := range side {
					b = pair(b, p.ink[y*side+x], p.ink[(y+1)*side+x])
				}
				return b
			case y == side/2-1:
				return appendCentred(b, "("+noAnswer+")")
			}
			return appendCentred(b, "")
		})
	}
	b = appendLine(b, panels, func(b []byte, p panel) []byte { return appendCentred(b, p.caption) })
	return appendLine(b, panels, func(b []byte, p panel) []byte { return appendCentred(b, p.detail) })
}

// appendLine appends one line across the panels that fit, of which part writes each one's share.
func appendLine(b []byte, panels []panel, part func([]byte, panel) []byte) []byte {
	for _, p := range panels[:min(len(panels), panelsAcross)] {
		b = append(part(b, p), textGap...)
	}
	return append(bytes.TrimRight(b, " "), '\n')
}

func appendCentred(b []byte, text string) []byte {
	indent := strings.Repeat(" ", max(side-utf8.RuneCountInString(text), 0)/2)
	return fmt.Appendf(b, "%-*.*s", side, side, indent+text)
}

func appendPlainPair(b []byte, upper, lower float32) []byte {
	const inked = 0.45
	switch {
	case upper >= inked && lower >= inked:
		return append(b, "█"...)
	case upper >= inked:
		return append(b, "▀"...)
	case lower >= inked:
		return append(b, "▄"...)
	case isHidden(upper) || isHidden(lower):
		return append(b, "░"...)
	}
	return append(b, ' ')
}

func appendShadedPair(b []byte, upper, lower float32) []byte {
	return fmt.Appendf(b, "\x1b[38;5;%d;48;5;%dm▄\x1b[0m", terminalColour(lower), terminalColour(upper))
}

func terminalColour(ink float32) int {
	if isHidden(ink) {
		return hiddenColour
	}
	return firstGrey + int(ink*(lastGrey-firstGrey)+0.5)
}
