package store

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/flymem/flymem/internal/vfs"
)

// A ledger knows which of a disk's contents are durable, and so what a power cut may leave.
type ledger struct {
	names, synced names
	pending       []link // the changes to folders that lead from synced to names
}

type names map[string]*inode // by path

// An inode is a file or folder. Its slices are only ever replaced or appended to.
type inode struct {
	folder       bool
	data, synced []byte
}

// A link is a creation, a removal or, with both names, a rename.
type link struct {
	from, to string
	inode    *inode
}

func (l link) apply(n names) {
	if delete(n, l.from); l.to != "" {
		n[l.to] = l.inode
	}
}

func (l *ledger) link(from, to string, node *inode) {
	l.pending = append(l.pending, link{from, to, node})
	link{from, to, node}.apply(l.names)
}

func (l *ledger) syncDir(dir string) {
	l.pending = slices.DeleteFunc(l.pending, func(k link) bool {
		inside := filepath.Dir(max(k.from, k.to)) == dir
		if inside {
			k.apply(l.synced)
		}
		return inside
	})
}

// cutPower keeps any subset of the unsynced changes to folders, and tears each file's unsynced bytes.
func (l ledger) cutPower(random *rand.Rand) ledger {
	kept, share := maps.Clone(l.synced), []float64{0, 0.5, 0.5, 1}[random.IntN(4)]
	for _, k := range l.pending {
		if random.Float64() < share {
			k.apply(kept)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		if dir := filepath.Dir(name); dir != "." && kept[dir] == nil {
			delete(kept, name)
			continue
		}
		data := kept[name].torn(random)
		kept[name] = &inode{kept[name].folder, data, data}
	}
	return ledger{names: kept, synced: kept}
}

func (n *inode) torn(random *rand.Rand) []byte {
	same := 0
	for same < min(len(n.data), len(n.synced)) && n.data[same] == n.synced[same] {
		same++
	}
	data := bytes.Clone(n.data)
	somewhere := func() int { return same + random.IntN(len(data)-same+1) }
	from, to := somewhere(), somewhere()
	hole := data[min(from, to):max(from, to)]
	switch random.IntN(6) {
	case 0:
		return n.synced
	case 1:
		return data[:from]
	case 2:
		clear(data[from:])
	case 3:
		clear(hole)
	case 4:
		for i := range hole {
			hole[i] = byte(random.Uint32())
		}
	}
	return data
}

// boot returns a new disk that goes on from a copy of the ledger.
func (l ledger) boot() *disk {
	copies := map[*inode]*inode{nil: nil}
	copyOf := func(n *inode) *inode {
		if _, done := copies[n]; !done {
			copies[n] = &inode{n.folder, slices.Clip(n.data), n.synced}
		}
		return copies[n]
	}
	d := &disk{Memory: vfs.NewMemory(), ledger: ledger{names: names{}, synced: names{}}}
	for name, n := range l.synced {
		d.ledger.synced[name] = copyOf(n)
	}
	for _, k := range l.pending {
		d.ledger.pending = append(d.ledger.pending, link{k.from, k.to, copyOf(k.inode)})
	}
	for _, name := range slices.Sorted(maps.Keys(l.names)) {
		n := copyOf(l.names[name])
		var file vfs.File
		var err error
		if d.ledger.names[name] = n; n.folder {
			err = d.Memory.Mkdir(name)
		} else if file, err = d.Memory.Create(name, filePerm); err == nil {
			_, err = file.Write(n.data)
		}
		if err != nil {
			panic(err)
		}
	}
	return d
}
