package cluster

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
)

// A likeness is an empty Memory with a collection's settings. Through it a client checks records and
// settles recalls with the very code of a single store.
type likeness struct {
	settings
	revision uint64
	blank    *flymem.Memory
}

// likeness returns the latest that the client has, or a fresh one while the dimension is undecided.
func (c *Client) likeness(ctx context.Context) (*likeness, error) {
	c.mu.Lock()
	l := c.likenesses[len(c.likenesses)-1]
	c.mu.Unlock()
	if l.Dim > 0 && !c.conn.IsClosed() {
		return l, ctx.Err()
	}
	return c.refresh(ctx)
}

func (c *Client) refresh(ctx context.Context) (*likeness, error) {
	if c.conn.IsClosed() {
		return nil, flymem.ErrClosed
	}
	s, revision, err := c.settings(ctx)
	if err != nil {
		return nil, c.blame(err)
	}
	return c.adopt(ctx, s, revision)
}

func (c *Client) adopt(ctx context.Context, s settings, revision uint64) (*likeness, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := len(c.likenesses); n > 0 && c.likenesses[n-1].revision >= revision {
		return c.likenesses[n-1], nil
	}
	blank, err := flymem.New(flymem.Options{Metric: s.Metric, Dim: s.Dim, Model: s.Model})
	if err != nil {
		return nil, err
	}
	if err := setRecipe(ctx, blank, s.Recipe); err != nil {
		return nil, errors.Join(err, blank.Close())
	}
	l := &likeness{s, revision, blank}
	c.likenesses = append(c.likenesses, l)
	return l, nil
}

func setRecipe(ctx context.Context, memory *flymem.Memory, recipe store.Recipe) error {
	batch, err := seam.Store(memory).Begin(ctx)
	if err != nil {
		return err
	}
	defer batch.Abort()
	if err := batch.SetRecipe(recipe); err != nil {
		return err
	}
	_, err = batch.Commit()
	return err
}

// agree gives the collection the dimension and recipe of a batch that began with base, or fails if
// it has others by now.
func (c *Client) agree(ctx context.Context, base *likeness, dim int, recipe store.Recipe) error {
	keeps := sameRecipe(recipe, base.Recipe)
	if dim == 0 || dim == base.Dim && keeps {
		return nil
	}
	for {
		now, err := c.refresh(ctx)
		switch {
		case err != nil:
			return err
		case now.Dim == 0:
		case now.Dim != dim:
			return store.CheckDim(dim, now.Dim)
		case !sameScales(recipe, now.Recipe):
			return errors.New("the collection's first batch has fixed other scales for its columns")
		case keeps || sameRecipe(recipe, now.Recipe):
			return nil
		case hasLayout(now.Recipe):
			return errors.New("the collection has another layout already")
		}
		wanted := now.settings
		wanted.Dim, wanted.Recipe = dim, recipe
		if err := c.offer(ctx, settingsKey, now.revision, wanted); err != nil {
			return c.blame(err)
		}
	}
}

func sameRecipe(a, b store.Recipe) bool {
	columns := slices.Equal(a.Columns, b.Columns)
	a.Columns, b.Columns = nil, nil
	return columns && reflect.DeepEqual(a, b)
}

func sameScales(a, b store.Recipe) bool { return a.Scales().Equal(b.Scales()) }

func hasLayout(r store.Recipe) bool {
	return r.Picture != store.Picture{} || slices.ContainsFunc(r.Columns, func(c store.Column) bool { return c.Name != "" })
}
