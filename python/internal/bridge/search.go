package bridge

import "github.com/flymem/flymem"

func init() {
	register(map[string]operation{
		"memory.search":     search,
		"memory.neighbours": neighbours,
		"memory.dupes":      dupes,
		"memory.recall":     recall,
	})
}

func (c *call) within() *float64 {
	if within, ok := optional[float64](c); ok {
		return new(within)
	}
	return nil
}

func (c *call) searchOptions() flymem.SearchOptions {
	options := flymem.SearchOptions{K: next[int](c), Accuracy: next[float64](c), Exact: c.flag(), Within: c.within()}
	options.Where, options.Params = c.filter()
	return options
}

// search returns what describeHits does and, for a matrix of queries, how many hits each has.
func search(c *call) (_ []any, err error) {
	memory, queries, options := c.memory(), next[Buffer](c), c.searchOptions()
	options.NoMeta = !c.flag()
	found := make([][]flymem.Hit, 1)
	if rows := split[float32](queries); len(rows) == 1 {
		found[0], err = memory.Search(c.ctx, rows[0], options)
	} else {
		found, err = memory.SearchBatch(c.ctx, rows, options)
	}
	results := describeHits(found, !options.NoMeta)
	if queries.Dimensions != 1 {
		results = append(results, lengths(found))
	}
	return results, err
}

func neighbours(c *call) ([]any, error) {
	var ids []string
	var found [][]flymem.Hit
	memory, options := c.memory(), c.searchOptions()
	options.NoMeta = true
	for around, err := range memory.Neighbours(c.ctx, options) {
		if err != nil {
			return nil, err
		}
		ids, found = append(ids, around.ID), append(found, around.Hits)
	}
	return append(describeHits(found, false), lengths(found), texts(itself, ids)), nil
}

func dupes(c *call) ([]any, error) {
	memory, options := c.memory(), flymem.DupesOptions{Within: c.within()}
	options.Where, options.Params = c.filter()
	groups, err := memory.Dupes(c.ctx, options)
	found := make([][]flymem.Hit, len(groups))
	for i, group := range groups {
		found[i] = group.Dupes
	}
	keep := texts(func(g flymem.Group) string { return g.Keep }, groups)
	return append(describeHits(found, false), lengths(found), keep), err
}

// describeHits returns the ids and distances of all the hits in turn, and their metadata if wanted.
func describeHits(found [][]flymem.Hit, withMeta bool) []any {
	results := append(make([]any, 0, 4),
		texts(func(h flymem.Hit) string { return h.ID }, found...),
		reals(func(h flymem.Hit) float64 { return h.Distance }, found...))
	if withMeta {
		results = append(results, metas(func(h flymem.Hit) map[string]any { return h.Meta }, found...))
	}
	return results
}

func recall(c *call) ([]any, error) {
	memory, cues := c.memory(), c.rows()
	options := flymem.RecallOptions{Blend: c.flag(), Exact: c.flag()}
	options.Where, options.Params = c.filter()
	answers, err := memory.RecallBatch(c.ctx, cues, options)
	rivals := make([][]flymem.Hit, len(answers))
	for i, answer := range answers {
		rivals[i] = answer.Rivals
	}
	return []any{
		texts(func(a flymem.Answer) string { return string(a.Status) }, answers),
		texts(func(a flymem.Answer) string { return a.ID }, answers),
		vectors(func(a flymem.Answer) []float32 { return a.Vector }, answers, widthOf(cues)),
		reals(func(a flymem.Answer) float64 { return a.Distance }, answers),
		reals(func(a flymem.Answer) float64 { return a.Margin }, answers),
		metas(func(a flymem.Answer) map[string]any { return a.Meta }, answers),
		texts(func(h flymem.Hit) string { return h.ID }, rivals...),
		lengths(rivals),
	}, err
}
