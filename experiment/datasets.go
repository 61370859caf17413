package experiment

import (
	"fmt"

	"github.com/flymem/flymem/vecfile"
)

var (
	mnistTest        = DataFile{"mnist/t10k-images-idx3-ubyte.gz", "MNIST's test digits"}
	mnistTestLabels  = DataFile{"mnist/t10k-labels-idx1-ubyte.gz", "their labels"}
	mnistTrain       = DataFile{"mnist/train-images-idx3-ubyte.gz", "MNIST's training digits"}
	mnistTrainLabels = DataFile{"mnist/train-labels-idx1-ubyte.gz", "their labels"}
	siftRows         = DataFile{"sift10k.csv.gz", "10,000 SIFT descriptors of 128 columns, with no header"}
	odourTable       = DataFile{"hallem-carlson-2006.csv", "Hallem and Carlson's 110 odours: two header rows, then a name and 24 responses a row"}
)

// readRows returns the rows of a file, which must have the given shape.
func (o Options) readRows(file DataFile, rows, dim int) ([][]float32, error) {
	vectors, err := vecfile.ReadRows(o.path(file), vecfile.Options{Threads: o.Threads})
	if err != nil {
		return nil, err
	}
	if len(vectors) != rows || len(vectors[0]) != dim {
		return nil, fmt.Errorf("%s: want %d rows of %d values (%s)", o.path(file), rows, dim, file.About)
	}
	return vectors, nil
}
