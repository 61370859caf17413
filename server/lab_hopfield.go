package server

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/flymem/flymem/hopfield"
)

// flipsPerUnit ends a descent, and so bounds the answer. Few need more than one flip for each unit.
const flipsPerUnit = 8

type descentRequest struct {
	Patterns [][]float32 `json:"patterns" nullable:"false" minItems:"1" maxItems:"64" doc:"What to store: each as long as the cue, of 0 and 1 or of -1 and 1."`
	Random   int         `json:"random,omitempty" minimum:"0" maximum:"320" doc:"How many random patterns to store after those."`
	Rule     string      `json:"rule,omitempty" enum:"auto,hebb,storkey,projection,mpf,dense,exponential" default:"auto"`
	Cue      []*float32  `json:"cue" nullable:"false" minItems:"2" maxItems:"256" doc:"The state to start from, with null for unknown."`
	Seed     uint32      `json:"seed,omitempty" maximum:"4294967295" doc:"Picks the random patterns, and the order of the updates."`
}

type descent struct {
	Status   string    `json:"status" enum:"stored,inverse,spurious,cycle,limit"`
	Nearest  int       `json:"nearest" doc:"The pattern that it ended on or nearest to, counted from 0."`
	Overlap  float64   `json:"overlap" doc:"With that pattern: 1 for the same state, and -1 for its inverse."`
	Steps    int       `json:"steps"`
	Start    []float32 `json:"start" nullable:"false" doc:"The cue, with each unknown unit set as the known ones favour."`
	Flips    []int     `json:"flips" nullable:"false" doc:"The unit that flipped at each step."`
	State    []float32 `json:"state" nullable:"false" doc:"Where it ended."`
	Energies []float64 `json:"energies" nullable:"false" doc:"At the start, and after each step."`
	Unstable []int     `json:"unstable" nullable:"false" doc:"For each pattern, the number of its units that an update would change."`
}

func (s *server) addHopfieldLab() {
	addLab(s, "hopfield", "Store patterns in a new Hopfield network, and follow a cue as it settles", descend)
}

func descend(ctx context.Context, in *descentRequest) (descent, error) {
	network, err := in.network(ctx)
	if err != nil {
		return descent{}, inField("patterns", err)
	}
	out := descent{Flips: []int{}}
	watch := func(step hopfield.Step) {
		if step.Number == 0 {
			out.Start = step.State
		} else {
			out.Flips = append(out.Flips, step.Unit)
		}
		out.Energies = append(out.Energies, step.Energy)
	}
	end, err := network.Recall(ctx, in.cue(), hopfield.RecallOptions{Seed: uint64(in.Seed), MaxSteps: flipsPerUnit * len(in.Cue), Watch: watch})
	if err != nil {
		return descent{}, inField("cue", err)
	}
	out.Status, out.Overlap, out.Steps, out.State = string(end.Status), end.Overlap, end.Steps, end.State
	if out.Nearest, err = strconv.Atoi(end.Nearest); err != nil {
		return descent{}, err
	}
	standings, err := network.Inspect(ctx)
	for _, standing := range standings {
		out.Unstable = append(out.Unstable, standing.Unstable)
	}
	return out, err
}

// network returns one that holds the request's patterns, each with its place as its id.
func (in *descentRequest) network(ctx context.Context) (*hopfield.Network, error) {
	network, err := hopfield.New(len(in.Cue), hopfield.Options{Rule: hopfield.Rule(in.Rule)})
	if err != nil {
		return nil, err
	}
	patterns, random := in.Patterns, rand.New(rand.NewPCG(uint64(in.Seed), 1))
	for range in.Random {
		pattern := make([]float32, len(in.Cue))
		for unit := range pattern {
			pattern[unit] = float32(random.IntN(2))
		}
		patterns = append(patterns, pattern)
	}
	return network, network.Store(ctx, patterns)
}

func (in *descentRequest) cue() []float32 {
	cue := make([]float32, len(in.Cue))
	for unit, value := range in.Cue {
		if cue[unit] = float32(math.NaN()); value != nil {
			cue[unit] = *value
		}
	}
	return cue
}
