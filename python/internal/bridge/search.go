package bridge

import "github.com/flymem/flymem"

func init() {
	register(map[string]operation{"memory.search": search, "memory.recall": recall})
}

// search returns what describeHits does and, for a matrix of queries, how many hits each has.
func search(c *call) (_ []any, err error) {
	memory, queries := c.memory(), next[Buffer](c)
	options := flymem.SearchOptions{K: next[int](c), Accuracy: next[float64](c), Exact: c.flag()}
	if within, ok := optional[float64](c); ok {
		options.Within = new(within)
	}
	options.Where, options.Params = c.filter()
	found := make([][]flymem.Hit, 1)
	if rows := split[float32](queries); len(rows) == 1 {
		found[0], err = memory.Search(c.ctx, rows[0], options)
	} else {
		found, err = memory.SearchBatch(c.ctx, rows, options)
	}
	results := describeHits(found, c.flag())
	if queries.Dimensions != 1 {
		results = append(results, lengths(found))
	}
	return results, err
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
