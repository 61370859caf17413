package decode

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

var padding = strings.Repeat(" ", 32)

func TestFractionsRoundAsStrconvDoes(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	const trials = 200_000
	for trial := range trials {
		value := float32(random.NormFloat64() * math.Pow10(-random.IntN(7)))
		x := float64(value)
		if trial%4 == 0 { // halfway between two, where rounding is hardest
			x = (x + float64(math.Nextafter32(value, 10))) / 2
		}
		text := strconv.FormatFloat(x, 'f', random.IntN(27), 64)
		want, _ := strconv.ParseFloat(text, 32)
		got := make([]float32, 2)
		count, next := Fractions(got, []byte(text+","+padding), 0)
		if taken += count; count > 0 && (math.Float32bits(got[0]) != math.Float32bits(float32(want)) || next != len(text)+2) {
			t.Fatalf("%s gave %v up to %d, want %v", text, got[0], next, float32(want))
		}
	}
	if taken < trials/2 {
		t.Errorf("only %d of %d were read", taken, trials)
	}
}

func TestFractionsStopAtAnythingElse(t *testing.T) {
	for _, other := range []string{"1,", "1.,", ".5,", "10.5,", "0.5e1,", "0.5]", "0.5 ,", "--0.5,", "a.5,", "0.5\xff,", "0.12345678901234567x,", "null,"} {
		if count, next := Fractions(make([]float32, 3), []byte("-0.25,"+other+padding), 0); count != 1 || next != 6 {
			t.Errorf("%q: read %d, up to %d", other, count, next)
		}
	}
}
