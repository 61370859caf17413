package vecfile

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/flymem/flymem/internal/decompress"
)

// An npz file is a zip archive with an npy file for each array, stored or deflated.

// maxExpansion is the most that deflate can achieve: a run of 258 bytes from two bits.
const maxExpansion = 1032

var errZip = errors.New("the zip archive is truncated or damaged")

// otherArchives tells what else a zip archive is by the name of a member.
var otherArchives = map[string]error{
	"data.pkl":     errTorch,
	"workbook.xml": errors.New("an Excel workbook is not read; save the sheet as CSV"),
}

func isZip(head []byte) bool { return hasMagic(head, "PK\x03\x04", "PK\x05\x06") }

func openNPZ(src *source) (decoder, error) {
	file, err := src.takeWhole()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is extracted
		return nil, errZip
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	member, name, err := chooseMember(archive, src.options.Array)
	if errors.Is(err, errTorch) {
		err = forFile(err, src.name)
	}
	if err != nil {
		return nil, err
	}
	a, err := openMember(member, file.Size(), src.options)
	if err != nil {
		return nil, fmt.Errorf("array %s: %w", quote(name), err)
	}
	a.Notes = append(a.Notes, "array "+quote(name))
	return a, nil
}

func chooseMember(archive *zip.Reader, wanted string) (_ *zip.File, name string, _ error) {
	var members []*zip.File
	var arrays []namedArray
	for _, member := range archive.File {
		if err := otherArchives[path.Base(member.Name)]; err != nil {
			return nil, "", err
		}
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok && !strings.HasPrefix(name, "__MACOSX/") {
			members, arrays = append(members, member), append(arrays, namedArray{name: name})
		}
	}
	if len(members) == 0 {
		return nil, "", errors.New("the zip archive holds no npy arrays; unpack it first")
	}
	if isSparse(arrays) {
		return nil, "", errors.New(`holds a sparse matrix; convert it in Python: numpy.save("vectors.npy", scipy.sparse.load_npz(FILE).toarray())`)
	}
	i, err := chooseArray(arrays, wanted)
	return members[i], arrays[i].name, err
}

// isSparse reports whether the arrays include those that scipy.sparse.save_npz always writes.
func isSparse(arrays []namedArray) bool {
	found := 0
	for _, a := range arrays {
		if a.name == "format" || a.name == "shape" || a.name == "data" {
			found++
		}
	}
	return found == 3 && len(arrays) > found
}

// npzArray is an array whose checksum is verified after its last row.
type npzArray struct {
	*array
	member *source
}

func openMember(member *zip.File, archiveSize int64, options Options) (*npzArray, error) {
	expansion := uint64(1)
	if member.Method != zip.Store {
		expansion = maxExpansion
	}
	if member.CompressedSize64 > uint64(archiveSize) || member.UncompressedSize64/expansion > member.CompressedSize64 {
		return nil, fmt.Errorf("%w: it claims more than it can hold", errZip)
	}
	in, err := member.Open() // closing it would release nothing
	if err != nil {
		return nil, err
	}
	src := unzipped(in)
	src.options = options
	h, err := readNPYHeader(src)
	if err != nil {
		return nil, err
	}
	h.format = "npz"
	a, err := openArrayIn(src, h, func(size int64) (bool, error) {
		if left := int64(member.UncompressedSize64) - src.offset; left != size {
			return false, fmt.Errorf("it holds %d bytes, not %d", left, size)
		}
		return plausible(float64(size/int64(h.number.size)), archiveSize), nil
	})
	return &npzArray{a, src}, err
}

func (a *npzArray) next() (Record, error) {
	if a.left == 0 {
		if err := a.member.end(); err != nil {
			return Record{}, err
		}
	}
	return a.array.next()
}

// unzipped returns the source of a member that has been opened.
func unzipped(member io.Reader) *source {
	return &source{content: bufio.NewReaderSize(decompress.Named(member, "zip"), bufferSize)}
}
