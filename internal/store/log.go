package store

import (
	"bytes"
	"cmp"
	"io"
	"math/rand/v2"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/vfs"
	"github.com/flymem/flymem/internal/wire"
)

// The offsets in a frame.
const (
	frameLength  = 8
	frameSum     = 16
	frameBatches = 20
)

// logFile is the log, open for appending.
type logFile struct {
	token uint64
	file  vfs.File
	size  int64 // of the frames that are durable
	dirty bool  // the file may hold more than those
}

// createLog makes a durable log that holds these encoded batches, if any.
func (f folder) createLog(batches []byte) (l *logFile, err error) {
	l = &logFile{token: rand.Uint64()}
	if l.file, err = f.fs.Create(f.file(l.token, logSuffix), filePerm); err != nil {
		return nil, err
	}
	if len(batches) > 0 {
		err = l.append(batches)
	} else {
		err = l.file.Sync()
	}
	if err = cmp.Or(err, f.fs.SyncDir(f.dir)); err != nil {
		f.discardLog(l)
		return nil, err
	}
	return l, nil
}

func (f folder) discardLog(l *logFile) {
	_ = l.file.Close() // its contents no longer matter
	f.discard(l.token, logSuffix)
}

// append makes encoded batches durable as one frame. After an error the frame is cut off again,
// at once if possible and otherwise before the next.
func (l *logFile) append(batches []byte) error {
	if err := l.trim(); err != nil {
		return err
	}
	frame := le.AppendUint64(make([]byte, 0, frameBatches+len(batches)), l.token)
	frame = le.AppendUint64(frame, uint64(len(batches)))
	frame = append(le.AppendUint32(frame, format.Checksum(uint32(l.size), batches)), batches...)
	_, err := l.file.Write(frame)
	if err == nil {
		err = l.file.Sync()
	}
	if err != nil {
		l.dirty = true
		return cmp.Or(err, l.trim())
	}
	l.size += int64(len(frame))
	return nil
}

// trim makes the file hold size bytes, durably.
func (l *logFile) trim() error {
	if !l.dirty {
		return nil
	}
	err := cmp.Or(l.file.Truncate(l.size), l.file.Sync())
	l.dirty = err != nil
	return err
}

// readLog returns the batches in the good frames of m's log, and the size of those frames.
func (f folder) readLog(m *manifest) (changes []*change, size int64, err error) {
	path := f.file(m.Log, logSuffix)
	data, err := f.readFile(path)
	if err != nil {
		return nil, 0, err
	}
	end := 0
	for batches := frameAt(data, end, m.Log); batches != nil; batches = frameAt(data, end, m.Log) {
		d := &wire.Decoder{Rest: batches}
		for len(d.Rest) > 0 {
			changes = append(changes, decodeChange(d))
		}
		if d.Bad {
			return nil, 0, damaged(path, "the frame at byte %d is malformed", end)
		}
		end += frameBatches + len(batches)
	}
	if int64(end) < m.LogSize || hasFrameAfter(data, end, m.Log) {
		return nil, 0, damaged(path, "the frame at byte %d is cut short or fails its checksum", end)
	}
	return changes, int64(end), nil
}

func (f folder) readFile(path string) ([]byte, error) {
	file, _, err := f.fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}

// frameAt returns the batches of the frame at offset, or nil unless a good one is there.
func frameAt(log []byte, offset int, token uint64) []byte {
	frame := log[offset:]
	if len(frame) < frameBatches || le.Uint64(frame) != token {
		return nil
	}
	batches, length := frame[frameBatches:], le.Uint64(frame[frameLength:])
	if length == 0 || length > uint64(len(batches)) || le.Uint32(frame[frameSum:]) != format.Checksum(uint32(offset), batches[:length]) {
		return nil
	}
	return batches[:length]
}

func hasFrameAfter(log []byte, offset int, token uint64) bool {
	start := le.AppendUint64(nil, token)
	for offset < len(log) {
		gap := bytes.Index(log[offset+1:], start)
		if gap < 0 {
			break
		}
		offset += 1 + gap
		if frameAt(log, offset, token) != nil {
			return true
		}
	}
	return false
}
