package kernel

// Multiply multiplies x[i] by by[i]. len(x) is a multiple of Lanes.
func Multiply(x, by []float32) {
	require(len(x)%Lanes == 0)
	multiply(x, by[:len(x)])
}

func multiplyGo(x, by []float32) {
	for i := range x {
		x[i] *= by[i]
	}
}

// Butterfly replaces a[i] and b[i] with their sum and difference. len(a) is a multiple of Lanes.
func Butterfly(a, b []float32) {
	require(len(a)%Lanes == 0)
	butterfly(a, b[:len(a)])
}

func butterflyGo(a, b []float32) {
	for i := range a {
		a[i], b[i] = a[i]+b[i], a[i]-b[i]
	}
}

// Hadamard replaces x with its Walsh-Hadamard transform, which is √len(x) times as long.
// len(x) is a power of two, and at least Align. Every tier gives the same bits.
func Hadamard(x []float32) {
	require(len(x) >= Align && len(x)&(len(x)-1) == 0)
	hadamard(x)
}

func hadamardGo(x []float32) {
	for span := 1; span < len(x); span *= 2 {
		for i := 0; i < len(x); i += 2 * span {
			butterflyGo(x[i:i+span], x[i+span:])
		}
	}
}
