package vecfile

import (
	"math"
	"strings"
	"time"
)

// The ways in which spreadsheets write a date, or none, and the time of day after it.
var (
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2/1/2006", "1/2/2006", "2/1/06", "1/2/06", "2.1.2006", "2-1-2006", "1-2-2006",
		"2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "",
	}
	clockLayouts = []string{"", " 15:04", " 15:04:05", " 3:04 PM", " 3:04:05 PM", "T15:04", "T15:04:05", " 15:04:05Z07:00", "T15:04:05Z07:00"}
)

// readTimes gives a column the Unix times of its cells, if all are times that are written in one way.
// They only help to fill other columns. So where days and months could be either way round, it is
// enough to take the reading that jumps least from row to row.
func (s *Sheet) readTimes(j int) (ok bool) {
	least := math.Inf(1)
	for _, date := range dateLayouts {
		if times, jumps := s.timesAs(j, date); times != nil && jumps < least {
			least, ok = jumps, true
			for i, t := range times {
				s.Values[i][j] = t
			}
		}
	}
	return ok
}

// timesAs returns nil unless a column has dates, and all in this layout.
func (s *Sheet) timesAs(j int, date string) (times []float64, jumps float64) {
	last, clock := math.NaN(), 0
	for i := range s.rows {
		_, cell := s.typed(i, j)
		if s.isGap(cell) {
			times = append(times, math.NaN())
			continue
		}
		for tried := 0; ; tried, clock = tried+1, (clock+1)%len(clockLayouts) { // the last cell's clock comes first
			if tried == len(clockLayouts) {
				return nil, 0
			}
			if t, err := time.Parse(strings.TrimSpace(date+clockLayouts[clock]), string(cell)); err == nil {
				times = append(times, float64(t.Unix()))
				break
			}
		}
		if !math.IsNaN(last) {
			jumps += math.Abs(times[i] - last)
		}
		last = times[i]
	}
	if math.IsNaN(last) {
		return nil, 0
	}
	return times, jumps
}
