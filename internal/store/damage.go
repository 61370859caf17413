package store

import (
	"bytes"
	"cmp"
	"errors"
)

// salvageID is ID, but takes the id from a damaged entry if the id table leads from that id back to the row.
func (p *Part) salvageID(row int) ([]byte, error) {
	id, err := p.ID(row)
	if err == nil || p.segment == nil {
		return id, err
	}
	if id, idErr := p.rows.idIn(row, p.rows.uncheckedEntry(row)); idErr == nil {
		if slot, _ := p.segment.ids.probe(&p.rows, id); slot.row() == row && !idExplainsDamage(row, p.rows.uncheckedEntry(row)) {
			return id, nil
		}
	}
	return nil, err
}

// idExplainsDamage reports whether another value for one byte of the id or its length would make an entry pass.
// Such an id may be another record's, and in a small table lead to this row by chance.
func idExplainsDamage(row int, stored []byte) bool {
	entry := bytes.Clone(stored)
	for at := entryIDAndMeta; at < entrySize; at++ {
		if isPlace := at >= entryIDAndMeta+2 && at < entryID; isPlace {
			continue
		}
		for range 256 { // which ends where it began
			if entry[at]++; le.Uint32(entry) == entrySum(row, entry) {
				return true
			}
		}
	}
	return false
}

// findByScan is find for an id whose way through the id table is damaged.
func (p *Part) findByScan(id []byte) (_ int, doubt error) {
	for row := range p.LiveRows(0) {
		found, err := p.salvageID(row)
		if err == nil && bytes.Equal(found, id) {
			return row, nil
		}
		doubt = cmp.Or(doubt, err)
	}
	return -1, doubt
}

// blame adds the record's id to an error that says how a live row is damaged.
func (p *Part) blame(row int, err error) error {
	if damage, ok := errors.AsType[*Damage](err); ok && !p.IsDead(row) {
		id, _ := p.salvageID(row)
		damage.ID = string(id)
	}
	return err
}

// noteDamage keeps merges away from a segment for as long as this row is live.
func (p *Part) noteDamage(row int) {
	if p.segment != nil {
		p.segment.damagedRow.Store(int32(row) + 1)
	}
}

func (p *Part) stopsMerges() bool {
	row := int(p.segment.damagedRow.Load()) - 1
	return row >= 0 && !p.IsDead(row)
}
