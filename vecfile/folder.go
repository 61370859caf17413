package vecfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const folderFormat = "pictures"

var errNoPictures = errors.New("the folder holds no PNG, JPEG or GIF pictures")

func openFolder(folder string, options Options) (decoder, error) {
	paths, err := picturesIn(folder)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errNoPictures
	}
	return openPictures(folderFormat, paths, options, loadPicture)
}

// picturesIn lists the pictures in a folder and those below it, sorted by name within each.
// It follows links to files, but not to folders, which could lead in a circle.
func picturesIn(folder string) (paths []string, _ error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", folder, withoutPath(err))
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			below, err := picturesIn(path)
			if err != nil {
				return nil, err
			}
			paths = append(paths, below...)
		case namedAsPicture(path):
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() { // loadPicture reports an error
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func namedAsPicture(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.ContainsFunc(pictureFormats, func(f pictureFormat) bool { return slices.Contains(f.extensions, extension) })
}

func loadPicture(path string) (picture, error) {
	file, err := os.Open(path)
	if err != nil {
		return picture{}, withoutPath(err)
	}
	defer func() { _ = file.Close() }() // only read from
	content, err := pictureBytes(file)
	if err != nil {
		return picture{}, withoutPath(err)
	}
	return parsePicture(content)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
