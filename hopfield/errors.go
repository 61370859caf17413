package hopfield

import "fmt"

// InputError says which of the patterns or cues of a call was refused.
type InputError struct {
	Kind  string // "pattern" or "cue"
	Index int
	Err   error
}

// Error names the pattern or cue, and the cause.
func (e *InputError) Error() string {
	return fmt.Sprintf("hopfield: %s %d: %v", e.Kind, e.Index, e.Err)
}

// Unwrap returns the cause.
func (e *InputError) Unwrap() error { return e.Err }

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("hopfield: %w", err)
}
