package vecfile

import (
	"errors"
	"strconv"
	"strings"
)

// Files that people keep vectors in, but that cannot be read here, get a way to convert them.

var (
	errHDF5 = errors.New(`HDF5 is not read; convert it in Python: import h5py, numpy; ` +
		`numpy.savez("vectors.npz", **{k: v[()] for k, v in h5py.File(FILE).items() if isinstance(v, h5py.Dataset)})`)
	errTorch = errors.New(`a PyTorch file is not read; convert it in Python: ` +
		`import numpy, torch; numpy.save("vectors.npy", torch.load(FILE, map_location="cpu").detach().float().numpy())`)
	errPickle = errors.New(`a pickle is a program, and is not read; if you trust it, convert it in Python: ` +
		`import numpy, pandas; numpy.save("vectors.npy", numpy.asarray(pandas.read_pickle(FILE), "float32"))`)
	errArrow = errors.New(`an Arrow or Feather file is not read; convert it in Python: ` +
		`import pandas; pandas.read_feather(FILE).to_parquet("vectors.parquet")`)
)

// forFile puts a file's name into a conversion, so that it can be pasted. Go's escapes are also Python's.
func forFile(err error, name string) error {
	return errors.New(strings.Replace(err.Error(), "(FILE", "("+strconv.Quote(name), 1))
}

// olderTorchMagic is the pickled number with which PyTorch started a file before it used zip.
const olderTorchMagic = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"

// refusal returns the error for a file that starts with head, or nil if it is none of these.
func refusal(head []byte) error {
	switch {
	case hasMagic(head, "\x89HDF\r\n\x1a\n", "MATLAB 7.3"):
		return errHDF5
	case hasMagic(head, "ARROW1\x00\x00"):
		return errArrow
	case hasMagic(head, olderTorchMagic):
		return errTorch
	case hasMagic(head, "\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"):
		return errPickle
	}
	return nil
}
