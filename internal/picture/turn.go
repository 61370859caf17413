package picture

import (
	"bytes"

	"github.com/bep/imagemeta"
)

// A turn says where the pixels of the upright picture are stored: first x and y may be swapped, and
// then each may be counted from its far end.
type turn struct{ swap, flipX, flipY bool }

// turns is indexed by EXIF's orientation.
var turns = [...]turn{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {swap: true},
	6: {swap: true, flipY: true},
	7: {swap: true, flipX: true, flipY: true},
	8: {swap: true, flipX: true},
}

func turnOf(format Format, content []byte) (t turn) {
	// As in viewers, a picture with damaged tags, or of a format with none, stays as it is stored.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(content), ImageFormat: format.exif, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if n, ok := tag.Value.(uint16); ok && int(n) < len(turns) {
				t = turns[n]
			}
			return imagemeta.ErrStopWalking
		},
	})
	return t
}

// size converts between the stored size and the upright one.
func (t turn) size(width, height int) (int, int) {
	if t.swap {
		return height, width
	}
	return width, height
}

// upright returns pixels of so many channels, which are stored as width × height, turned upright.
func upright[T any](t turn, stored []T, width, height, channels int) []T {
	if t == (turn{}) {
		return stored
	}
	start, right, down := 0, channels, width*channels
	if t.flipX {
		start, right = start+(width-1)*right, -right
	}
	if t.flipY {
		start, down = start+(height-1)*down, -down
	}
	right, down = t.size(right, down)
	width, height = t.size(width, height)
	turned := make([]T, 0, len(stored))
	for y := range height {
		for x := range width {
			turned = append(turned, stored[start+y*down+x*right:][:channels]...)
		}
	}
	return turned
}
