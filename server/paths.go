package server

import (
	"errors"

	"github.com/flymem/flymem"
)

// pathField is where flymem add keeps the absolute path of each picture's file, which the commands
// later open. Its user never typed that, and it tells of the server's folders, so in a store of
// pictures no client may read it, test it or set it.
const pathField = "file"

var errPathField = errors.New(`in a store of pictures, the field "file" is a path on the server, and is not open to clients`)

// A screen keeps those paths out of one request. It asks what the store holds once at most, and only
// if it must, since a cluster takes a while to tell.
type screen struct {
	memory          Memory
	asked, pictures bool
	err             error // if set, the request must fail
}

func (s *screen) holdsPictures() bool {
	if !s.asked {
		var info flymem.Info
		info, s.err = s.memory.Info()
		s.asked, s.pictures = true, info.Layout.Picture != flymem.Picture{}
	}
	return s.pictures
}

// hasPath knows the path by the file's size beside it, as package pictures does.
func (s *screen) hasPath(meta map[string]any) bool {
	return meta[pathField] != nil && meta["bytes"] != nil && s.holdsPictures()
}

func (s *screen) hide(meta map[string]any) {
	if s.hasPath(meta) {
		delete(meta, pathField)
	}
}

func (s *screen) hideInHits(hits []flymem.Hit) {
	for _, hit := range hits {
		s.hide(hit.Meta)
	}
}

// hideInHits takes the paths out of what some searches found.
func (s *server) hideInHits(found ...[]flymem.Hit) error {
	paths := screen{memory: s.memory}
	for _, hits := range found {
		paths.hideInHits(hits)
	}
	return paths.err
}

// hideInAnswers takes the paths out of what some cues recalled.
func (s *server) hideInAnswers(answers ...flymem.Answer) error {
	paths := screen{memory: s.memory}
	for _, answer := range answers {
		paths.hide(answer.Meta)
		paths.hideInHits(answer.Rivals)
	}
	return paths.err
}

// refusePaths refuses records that would have the commands open a file of the client's choosing.
func (s *server) refusePaths(records []flymem.Record) error {
	paths := screen{memory: s.memory}
	for row, record := range records {
		if paths.hasPath(record.Meta) {
			return inField("records"+element(row)+".meta", errPathField)
		}
	}
	return paths.err
}

// refusePathTest refuses a filter by which a client could spell out a path, a letter at a time.
func (s *server) refusePathTest(f filter) error {
	paths := screen{memory: s.memory}
	if s.filters.Names(pathField, f.Where, f.Params) && paths.holdsPictures() {
		return inField("where", errPathField)
	}
	return paths.err
}
