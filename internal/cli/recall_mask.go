package cli

import (
	"context"
	"fmt"
	"math"

	"github.com/flymem/flymem/internal/picture"
)

// readCues is readChunks with the mask of --mask applied, if there is one. A picture is stretched
// over cues that are pictures. Any other mask is a file of rows.
func (a *app) readCues(ctx context.Context, path, maskPath string, use func(*chunk) error) error {
	a.input.Flatten = false // in a cue, a transparent pixel is unknown
	if maskPath == "" || picture.IsFile(maskPath) && (a.isPicture(path) || a.arePictures([]string{path})) {
		a.input.Mask = maskPath
		return a.readChunks(ctx, path, "recalling", chunkRows, use)
	}
	m := &mask{path: maskPath}
	if err := a.readChunks(ctx, maskPath, "reading the mask", chunkRows, m.add); err != nil {
		return err
	}
	err := a.readChunks(ctx, path, "recalling", chunkRows, func(c *chunk) error {
		if err := m.hide(c); err != nil {
			return err
		}
		return use(c)
	})
	if err == nil && len(m.rows) > m.cues {
		return m.wrongRows()
	}
	return err
}

// A mask has one row, or one for each cue. What is not 0 in its file is unknown.
type mask struct {
	path string
	rows [][]bool
	cues int // that it has been laid over
}

func (m *mask) add(c *chunk) error {
	for _, record := range c.records {
		row := make([]bool, len(record.Vector))
		for j, value := range record.Vector {
			row[j] = value != 0
		}
		m.rows = append(m.rows, row)
	}
	return nil
}

// hide lays the mask over the next cues.
func (m *mask) hide(c *chunk) error {
	for _, cue := range c.records {
		if len(m.rows) != 1 && m.cues == len(m.rows) {
			return m.wrongRows()
		}
		row := m.rows[m.cues%len(m.rows)]
		if len(row) != len(cue.Vector) {
			return fmt.Errorf("%s: the mask has %s, and a cue has %d", m.path, counted(len(row), "value"), len(cue.Vector))
		}
		for j, marked := range row {
			if marked {
				cue.Vector[j] = float32(math.NaN())
			}
		}
		m.cues++
	}
	return nil
}

func (m *mask) wrongRows() error {
	return fmt.Errorf("%s: the mask has %s, and needs one, or one for each cue", m.path, counted(len(m.rows), "row"))
}
