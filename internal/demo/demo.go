// Package demo shows recall and search at work on the glyphs of the Go fonts, as text and as a picture.
package demo

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem"
)

// script lists the trials. A terminal has room for the first four.
var script = []struct {
	id     string // empty for a cue that comes from no glyph
	damage damage
}{
	{"R Bold", lowerHalf},
	{"m Bold", speckled},
	{"Ж Mono Bold", leftHalf},
	{"", pureNoise},
	{"g Bold Italic", scattered},
	{"§ Mono", noisy},
	{"ß Regular", upperHalf},
	{"& Bold", lowerHalf},
}

const queryID = "e Bold"

// Show is what one run asked, and what the memory answered.
type Show struct {
	Stored int // glyphs in the memory
	Trials []Trial
	Query  flymem.Record
	Hits   []flymem.Hit // the nearest to Query, apart from itself

	vectors map[string][]float32 // by id
}

// Trial is one recall.
type Trial struct {
	Source string // the id of the glyph that the cue was made from, if any
	Damage string
	Cue    []float32
	Answer flymem.Answer
}

// Name describes the cue.
func (t Trial) Name() string {
	if t.Source == "" {
		return t.Damage
	}
	return t.Source + ", " + t.Damage
}

// Run stores the glyphs in a new memory and puts its questions, which are the same every time.
func Run(ctx context.Context, threads int) (*Show, error) {
	records, err := glyphs()
	if err != nil {
		return nil, err
	}
	memory, err := flymem.New(flymem.Options{Threads: threads})
	if err != nil {
		return nil, err
	}
	show := &Show{Stored: len(records), vectors: map[string][]float32{}}
	for _, record := range records {
		show.vectors[record.ID] = record.Vector
	}
	if err = memory.Put(ctx, records...); err == nil {
		err = cmp.Or(show.recall(ctx, memory), show.search(ctx, memory))
	}
	return show, cmp.Or(err, memory.Close())
}

func (s *Show) recall(ctx context.Context, memory *flymem.Memory) error {
	random := rand.New(rand.NewPCG(1, 2))
	for _, step := range script {
		glyph := make([]float32, side*side)
		copy(glyph, s.vectors[step.id])
		cue := step.damage.cue(random, glyph)
		answer, err := memory.Recall(ctx, cue, flymem.RecallOptions{})
		if err != nil {
			return err
		}
		s.Trials = append(s.Trials, Trial{Source: step.id, Damage: step.damage.name, Cue: cue, Answer: answer})
	}
	return nil
}

func (s *Show) search(ctx context.Context, memory *flymem.Memory) error {
	s.Query = flymem.Record{ID: queryID, Vector: s.vectors[queryID]}
	hits, err := memory.Search(ctx, s.Query.Vector, flymem.SearchOptions{K: len(script)})
	s.Hits = slices.DeleteFunc(hits, func(hit flymem.Hit) bool { return hit.ID == queryID })
	return err
}
