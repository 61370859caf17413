package store

import (
	"context"
	"errors"
	"io"

	"github.com/flymem/flymem/internal/format"
)

// Deriver makes, saves and loads the index of a segment. Its methods may be called concurrently.
// The vectors stay valid for as long as a View shows what was derived from them, and must not be changed.
type Deriver interface {
	// Wanted reports whether a segment of this many rows needs anything. If not, nothing else is called.
	Wanted(rows int) bool
	// Build may return nil. For a large batch, ctx has the values of the batch's own and ends with it.
	Build(ctx context.Context, vectors []float32, dim int, metric string) (any, error)
	Write(w io.Writer, derived any) error
	// Read must notice damage to what Write wrote. After any error, the data are built again.
	Read(r io.Reader, size int64, vectors []float32, dim int, metric string) (any, error)
}

// ErrOutdated is what a Deriver's Read returns for what an earlier release wrote. It is no damage.
var ErrOutdated = errors.New("derived by an earlier release")

const tokenSize = 8

func (s *Store) wantsDerived(p *Part) bool { return s.deriver != nil && s.deriver.Wanted(p.Len) }

// derive builds and saves the derived data of a new segment.
func (s *Store) derive(ctx context.Context, p *Part) (err error) {
	if !s.wantsDerived(p) {
		return nil
	}
	if p.Derived, err = s.deriver.Build(ctx, p.Vectors, p.dim, s.view.Load().state.Settings.Metric); err != nil {
		return err
	}
	return s.saveDerived(p)
}

func (s *Store) saveDerived(p *Part) error {
	if p.Derived == nil || s.readOnly || s.fs.Volatile() {
		return nil
	}
	return s.writeDerived(s.deriver, p)
}

func (f folder) writeDerived(deriver Deriver, p *Part) error {
	return format.Replace(f.fs, f.file(p.segment.token, derivedSuffix), filePerm, func(w io.Writer) error {
		if _, err := w.Write(le.AppendUint64(nil, p.segment.token)); err != nil {
			return err
		}
		return deriver.Write(w, p.Derived)
	})
}

// loadDerived reads the derived data of a stored segment, or else builds them again.
func (s *Store) loadDerived(p *Part, metric string) (err error) {
	if s.leave || !s.wantsDerived(p) {
		return nil
	}
	if p.Derived, err = s.readDerived(s.deriver, p, metric); err == nil {
		return nil
	}
	if _, err := s.fs.Stat(p.rows.path); err != nil {
		return err // the writer has just merged the segment away
	}
	if p.VerifyAll() != nil {
		// Nothing may be derived from a damaged row. A merge, which leaves dead rows out, makes up for it.
		p.Derived, p.segment.lacksDerived = nil, true
		return nil
	}
	if p.Derived, err = s.deriver.Build(s.running, p.Vectors, p.dim, metric); err != nil {
		return err
	}
	_ = s.saveDerived(p) // a store on a full disk must still open
	return nil
}

func (f folder) readDerived(deriver Deriver, p *Part, metric string) (any, error) {
	r, size, err := f.fs.Open(f.file(p.segment.token, derivedSuffix))
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	var token [tokenSize]byte
	if _, err := io.ReadFull(r, token[:]); err != nil {
		return nil, err
	}
	if le.Uint64(token[:]) != p.segment.token {
		return nil, errors.New("derived from another segment")
	}
	return deriver.Read(r, size-tokenSize, p.Vectors, p.dim, metric)
}
