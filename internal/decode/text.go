package decode

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

var errNotUTF8 = errors.New("the text is not UTF-8; save the file again in that encoding")

// Text returns b as a string, if it is UTF-8.
func Text(b []byte) (string, error) {
	if !utf8.Valid(b) {
		return "", errNotUTF8
	}
	return string(b), nil
}

// Quote shows the start of some input in a message.
func Quote(text string) string {
	const most = 40
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		text = short + "…"
	}
	return strconv.Quote(text)
}
