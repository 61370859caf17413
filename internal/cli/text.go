package cli

import (
	"strconv"
	"unicode/utf8"
)

// appendVisible appends text with Go's escapes in place of whatever a terminal would obey or hide.
func appendVisible(b []byte, text string) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if ' ' <= r && r <= '~' || r != utf8.RuneError && strconv.IsGraphic(r) {
			b = append(b, text[:size]...)
		} else {
			quoted := strconv.Quote(text[:size])
			b = append(b, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return b
}
