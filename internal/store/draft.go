package store

import (
	"cmp"
	"slices"

	"github.com/flymem/flymem/internal/raw"
)

// draft is the next View while it is being made. It shares parts with the last until it changes them.
type draft struct {
	*View
	owned []*Part
}

func (v *View) draft() *draft {
	return &draft{View: &View{Parts: slices.Clone(v.Parts), state: v.state}}
}

// own returns part i in a form that may be changed.
func (d *draft) own(i int) *Part {
	if !slices.Contains(d.owned, d.Parts[i]) {
		p := *d.Parts[i]
		p.Dead = slices.Clone(p.Dead)
		d.Parts[i] = &p
		d.owned = append(d.owned, &p)
	}
	return d.Parts[i]
}

// absorb does all of a resolved and named change but add its rows. It does not look again for the
// victims that are known. After an error, the draft is as it was.
func (d *draft) absorb(c *change, known map[*segment][]victim) error {
	if err := cmp.Or(d.state.checkDim(c), d.checkScales(c)); err != nil {
		return err
	}
	victims := make([][]victim, len(d.Parts))
	for i, p := range d.Parts {
		var ok bool
		var err error
		if victims[i], ok = known[p.segment]; !ok {
			if victims[i], err = c.victims(p); err != nil {
				return err
			}
		}
	}
	for i := range victims {
		d.kill(i, victims[i], c)
	}
	c.result.Added = c.rows.len() - c.result.Replaced
	d.state.absorb(c)
	return nil
}

// kill spares a row whose id the change has only taken as an automatic one.
func (d *draft) kill(part int, victims []victim, c *change) {
	for _, v := range victims {
		switch _, unnamed := c.unnamedRank(int(v.by)); {
		case d.Parts[part].IsDead(int(v.row)):
			continue
		case unnamed:
			c.displaced = append(c.displaced, int(v.by))
			continue
		case v.by == byDelete:
			c.result.Deleted++
		default:
			c.result.Replaced++
		}
		d.own(part).kill(int(v.row))
	}
}

func (s *state) checkDim(c *change) error {
	if dim := s.Settings.Dim; c.rows.len() > 0 && dim != 0 && dim != c.dim {
		return CheckDim(c.dim, dim)
	}
	return nil
}

func (s *state) absorb(c *change) {
	s.Commit = max(s.Commit, c.commit)
	s.NextID = max(s.NextID, c.nextID)
	if c.rows.len() > 0 {
		s.Settings.Dim = c.dim
	}
	if c.recipe != nil {
		s.Settings.Recipe = *c.recipe
	}
	if len(c.checkpoint) > 0 {
		s.Checkpoint = c.checkpoint
	}
}

// addToLog appends a change's rows to the log's part, beyond what any published view sees of its memory.
func (d *draft) addToLog(c *change) error {
	if c.rows.len() == 0 {
		return nil
	}
	p := d.own(len(d.Parts) - 1)
	vectors := raw.As[float32](c.vectors)
	p.dim, p.Vectors = c.dim, append(reserve(p.Vectors, len(vectors)), vectors...)
	for row := range c.rows.len() {
		r, err := c.rows.row(row)
		if err != nil {
			return err
		}
		p.rows.add(r.id, r.vectorSum, r.meta)
		p.logIDs.add(r.id)
		p.Len++
		p.Live++
		if c.dead.has(row) {
			p.kill(p.Len - 1)
		}
	}
	return nil
}

// addSegment puts a part, unless it is nil, after the other segments.
func (d *draft) addSegment(p *Part) {
	if p != nil {
		d.Parts = slices.Insert(d.Parts, len(d.Parts)-1, p)
	}
}
