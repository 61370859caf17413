package bridge

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/hopfield"
)

// ErrNoMemory means that there was no room for a result.
var ErrNoMemory = errors.New("there is not enough memory for the result")

var errInternal = errors.New("a fault in flymem")

// exceptions names the Python class of each error. The first that fits counts.
var exceptions = []struct {
	err  error
	name string
}{
	{flymem.ErrNotFound, "KeyError"},
	{flymem.ErrInUse, "InUseError"},
	{flymem.ErrDamaged, "DamagedError"},
	{flymem.ErrReadOnly, "PermissionError"},
	{fs.ErrNotExist, "FileNotFoundError"},
	{fs.ErrExist, "FileExistsError"},
	{flymem.ErrNotStore, "OSError"},
	{flymem.ErrNewerVersion, "OSError"},
	{hopfield.ErrTooLarge, "MemoryError"},
	{ErrNoMemory, "MemoryError"},
	{errInternal, "RuntimeError"},
}

// Describe returns the name of the Python exception for an error, its message, and its errno or 0.
func Describe(err error) []any {
	name := "ValueError"
	errno, system := errors.AsType[syscall.Errno](err)
	if system {
		name = "OSError"
	} else if _, ok := errors.AsType[badArgument](err); ok {
		name = "TypeError"
	}
	for _, exception := range exceptions {
		if errors.Is(err, exception.err) {
			name = exception.name
			break
		}
	}
	return []any{name, err.Error(), int(errno)}
}
