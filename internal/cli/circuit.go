package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/vecfile"
)

// loadCircuit reads a saved circuit or a matrix. Winners of 0 leaves the number as it is.
func loadCircuit(path string, winners int) (*flyhash.Circuit, error) {
	circuit, err := flyhash.Load(path)
	if err == nil && winners > 0 {
		return circuit.WithWinners(winners)
	}
	if !errors.Is(err, flyhash.ErrWrongKind) {
		return circuit, err
	}
	matrix, err := vecfile.ReadRows(path, vecfile.Options{})
	if err != nil {
		return nil, err
	}
	if circuit, err = flyhash.FromMatrix(matrix, winners); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return circuit, nil
}

func saveCircuit(ctx context.Context, circuit *flyhash.Circuit, path string) error {
	if _, err := vecfile.OutputFormat(path); err != nil {
		return circuit.Save(path)
	}
	if circuit.Centre() != nil {
		return fmt.Errorf("%s: a learned circuit is more than its matrix; save it under a name such as learned.circuit", path)
	}
	_, err := vecfile.WriteFile(ctx, path, vecfile.WriteOptions{}, func(w *vecfile.Writer) (err error) {
		cell := 0
		for weights := range circuit.Matrix() {
			if err = w.WriteRow([]any{strconv.Itoa(cell)}, weights, nil); err != nil {
				break
			}
			cell++
		}
		return err
	})
	return err
}
