package naming

import (
	"strings"
	"testing"
)

func TestAreWords(t *testing.T) {
	for names, want := range map[string]bool{
		"weight,sugar": true, "weight": true, "CD4,CD8,IL2,IL6": true, "x,y,höhe": true,
		"pixel1,pixel2": false, "x1,y1,x2,y2": false, "400nm,410nm": false, "x,y,z": false, "v[0],v[1]": false,
	} {
		if got := AreWords(strings.Split(names, ",")); got != want {
			t.Errorf("%s: got %v", names, got)
		}
	}
}
