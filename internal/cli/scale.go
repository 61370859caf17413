package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/naming"
)

// scaleValues is how many values are held back to take a new store's scales from.
const scaleValues = 1 << 24

// A scaler passes chunks on to a batch, after standardising it if --scale says so.
type scaler struct {
	setting string
	info    flymem.Info
	batch   anyBatch
	next    func(*chunk) error

	decided bool
	held    []*chunk
	sample  [][]float32
	note    string // what was done, for the user
}

// newScaler refuses a setting that contradicts the records that are stored.
func newScaler(setting string, info flymem.Info, batch anyBatch, next func(*chunk) error) (*scaler, error) {
	s := &scaler{setting: setting, info: info, batch: batch, next: next, decided: info.Dim > 0}
	switch scaled := len(info.Scales) > 0; {
	case scaled && setting == "none":
		return nil, errors.New("the store's columns are standardised, so --scale none needs a new store")
	case scaled:
		s.decided, s.note = true, "standardised the columns by the store's scales"
	case s.decided && setting == "standard":
		return nil, errors.New("the store's columns are not standardised, so --scale standard needs a new store")
	}
	return s, nil
}

func (s *scaler) put(c *chunk) error {
	if !s.decided && len(s.held) == 0 {
		auto := s.setting != "none" && naming.AreWords(c.layout.Columns) && s.info.Metric != flymem.Dot
		s.decided = !auto && s.setting != "standard"
	}
	if len(s.held) > 0 && (c.layout.Dim != len(s.sample[0]) || len(s.sample)*c.layout.Dim >= scaleValues) {
		if err := s.flush(); err != nil {
			return err
		}
	}
	if s.decided {
		return s.next(c)
	}
	held := *c
	held.records, held.lines, held.values = slices.Clone(c.records), slices.Clone(c.lines), nil
	for i := range held.records {
		held.records[i].Vector = slices.Clone(held.records[i].Vector)
	}
	s.held, s.sample = append(s.held, &held), append(s.sample, held.vectors()...)
	return nil
}

// flush standardises the batch by the chunks that were held back, and passes them on.
func (s *scaler) flush() error {
	held, sample := s.held, s.sample
	if len(held) == 0 {
		return nil
	}
	s.decided, s.held, s.sample = true, nil, nil
	s.note = fmt.Sprintf("standardised the columns over %s (--scale none keeps their units)", counted(len(sample), "row"))
	if err := s.batch.Standardise(sample); err != nil {
		return err
	}
	for _, c := range held {
		if err := s.next(c); err != nil {
			return c.locate(err)
		}
	}
	return nil
}

// tell adds what was done to the notes on the last file.
func (s *scaler) tell(files []fileRead) {
	if last := &files[len(files)-1].layout; s.note != "" {
		last.Notes = append(slices.Clip(last.Notes), s.note)
	}
}

// scaleFields describe a store's scales, if it has any.
func (a *app) scaleFields(scales []flymem.Scale) []field {
	if len(scales) == 0 {
		return nil
	}
	fields := []field{{"scale", "standard"}}
	if a.json {
		each := make([][]field, len(scales))
		for j, scale := range scales {
			each[j] = []field{{"offset", scale.Offset}, {"unit", scale.Unit}}
		}
		fields = append(fields, field{"scales", each})
	}
	return fields
}
