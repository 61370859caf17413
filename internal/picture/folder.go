package picture

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/flymem/flymem/internal/input"
)

// Walk calls visit with each file in a folder and those below it, sorted by name within each, and with
// each folder that cannot be listed and the reason. It leaves out what is hidden, and stores. It does
// not follow links to folders, which could lead in a circle. It stops at visit's first error.
func Walk(ctx context.Context, folder string, visit func(path string, unlisted error) error) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return visit(folder, input.WithoutPath(err))
	}
	if _, err := os.Lstat(filepath.Join(folder, "flymem.lock")); err == nil {
		return nil
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case ctx.Err() != nil:
			err = ctx.Err()
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			err = Walk(ctx, path, visit)
		default:
			err = visit(path, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ID spells a path in one way, so that ./a.png and a.png are one record.
func ID(path string) string { return filepath.ToSlash(filepath.Clean(path)) }
