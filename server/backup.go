package server

import (
	"archive/tar"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const tarType = "application/x-tar"

func (s *server) addBackup() {
	memory, ok := s.memory.(backer)
	if !ok {
		return
	}
	op := huma.Operation{
		OperationID: "backup", Method: http.MethodGet, Path: "/v1/backup", Metadata: unqueued.metadata(),
		Summary:     "Download a copy of the store",
		Description: "A tar archive of the files of a store, which holds the records as they are now. One is made at a time.",
	}
	s.document(&op, tarType, &huma.Schema{Type: huma.TypeString, Format: "binary"})
	s.route(&op, func(c *call, r *http.Request) {
		err := s.sendBackup(c, r, memory)
		if err != nil && c.status != 0 {
			s.options.Log.Error("backup broken off", "error", err)
			panic(http.ErrAbortHandler) // so that the client cannot take a part for the whole
		} else if err != nil {
			s.fail(c, r, err)
		}
	})
}

// sendBackup makes the copy in a temporary folder. Its manifest sorts last, so an archive that is cut
// short unpacks to no store.
func (s *server) sendBackup(w http.ResponseWriter, r *http.Request, memory backer) error {
	if !s.backup.TryLock() {
		return errBusy
	}
	defer s.backup.Unlock()
	dir, err := os.MkdirTemp("", "flymem-backup-")
	if err != nil {
		return err
	}
	defer func() {
		if err := os.RemoveAll(dir); err != nil {
			s.options.Log.Error("temporary copy left behind", "error", err)
		}
	}()
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // a writer that cannot has none
	if err := memory.Backup(r.Context(), dir); err != nil {
		return err
	}
	w.Header().Set("Content-Type", tarType)
	w.Header().Set("Content-Disposition", `attachment; filename="backup.tar"`)
	return writeTar(patient{w}, dir)
}

// writeTar is not tar's AddFS, which would name the files' owner and round their times into the future.
func writeTar(w io.Writer, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := tar.Header{Name: entry.Name(), Size: info.Size(), Mode: 0o600, ModTime: info.ModTime().Truncate(time.Second)}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		_, err = io.Copy(archive, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return archive.Close()
}

// patient writes for as long as the client goes on reading.
type patient struct{ http.ResponseWriter }

func (p patient) Write(b []byte) (int, error) {
	_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(transferTimeout)) // as above
	return p.ResponseWriter.Write(b)
}
