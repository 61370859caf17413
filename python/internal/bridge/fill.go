package bridge

import "github.com/flymem/flymem/fill"

func init() {
	register(map[string]operation{
		"fill.learn": func(c *call) ([]any, error) {
			return asObject(fill.Learn(c.ctx, matrix[float64](c), decoded[fill.Options](c)))
		},
		"fill.fill": fillGaps,
	})
}

// fillGaps fills a float64 matrix in place.
func fillGaps(c *call) ([]any, error) {
	model, rows := next[*fill.Model](c), matrix[float64](c)
	filled, _, err := model.Fill(c.ctx, rows)
	copyRows(rows, filled)
	return nil, err
}
