package server_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/server"
)

type labRequest = map[string]any

// fromEmptyServer answers one request to a read-only server that holds nothing.
func fromEmptyServer(t *testing.T, method, path string, body []byte) *httptest.ResponseRecorder {
	t.Helper()
	memory, err := flymem.New(flymem.Options{})
	if err != nil {
		t.Fatal(err)
	}
	request, response := httptest.NewRequest(method, "http://127.0.0.1"+path, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	server.New(memory, server.Options{ReadOnly: true}).ServeHTTP(response, request)
	if err := memory.Close(); err != nil {
		t.Fatal(err)
	}
	return response
}

func askLab(t *testing.T, name string, request labRequest) *httptest.ResponseRecorder {
	t.Helper()
	body, err := json.Marshal(request)
	if err != nil {
		t.Fatal(err)
	}
	return fromEmptyServer(t, http.MethodPost, "/v1/lab/"+name, body)
}

func labAnswer[T any](t *testing.T, name string, request labRequest) (answer T) {
	t.Helper()
	response := askLab(t, name, request)
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil || response.Code != http.StatusOK {
		t.Fatalf("status %d, %v: %s", response.Code, err, response.Body)
	}
	return answer
}

type labDescent struct {
	Status          string
	Nearest, Steps  int
	Start, State    []float32
	Flips, Unstable []int
	Energies        []float64
}

type labHashing struct {
	Expansion      []float32
	Wiring, Cells  []uint32
	OtherCells     []uint32 `json:"other_cells"`
	Shared         int
	Reconstruction []float64
	Correlation    float64
}

func coinFlips(seed uint64, units int) []float32 {
	random, pattern := rand.New(rand.NewPCG(seed, 7)), make([]float32, units)
	for unit := range pattern {
		pattern[unit] = float32(random.IntN(2))
	}
	return pattern
}

func withFirstFlipped(pattern []float32, count int) []float32 {
	cue := slices.Clone(pattern)
	for unit := range count {
		cue[unit] = 1 - cue[unit]
	}
	return cue
}

func TestLabFollowsHebbsEnergyFlipByFlip(t *testing.T) {
	patterns := [][]float32{coinFlips(1, 100), coinFlips(2, 100), coinFlips(3, 100)}
	cue := withFirstFlipped(patterns[1], 15)
	got := labAnswer[labDescent](t, "hopfield", labRequest{"patterns": patterns, "cue": cue, "rule": "hebb"})
	if !slices.Equal(got.Start, cue) || got.Steps != 15 || len(got.Flips) != 15 || len(got.Energies) != 16 {
		t.Fatalf("got %+v, want 15 steps from the cue", got)
	}
	for step, energy := range got.Energies {
		var want float64 // −½ Σ ((x·s)² − N)
		for _, pattern := range patterns {
			var dot float64
			for unit, v := range pattern {
				dot += float64((2*v - 1) * (2*cue[unit] - 1))
			}
			want -= (dot*dot - 100) / 2
		}
		if energy != want {
			t.Errorf("the energy at step %d is %v, want %v", step, energy, want)
		}
		if step < got.Steps {
			cue[got.Flips[step]] = 1 - cue[got.Flips[step]]
		}
	}
	if !slices.Equal(cue, patterns[1]) || !slices.Equal(got.State, cue) {
		t.Errorf("the flips lead to %v and the state is %v, want %v", cue, got.State, patterns[1])
	}
}

func TestLabRulesFailOnlyPastTheirCapacity(t *testing.T) {
	pattern := coinFlips(1, 100)
	for _, c := range []struct {
		rule   string
		random int
		holds  bool
	}{
		{"hebb", 5, true}, {"hebb", 50, false}, {"storkey", 20, true}, {"storkey", 150, false}, {"projection", 40, true},
		{"mpf", 40, true}, {"dense", 100, true}, {"exponential", 320, true}, {"auto", 320, true},
	} {
		cue := []any{nil, nil}
		for _, v := range withFirstFlipped(pattern, 5)[2:] {
			cue = append(cue, v)
		}
		got := labAnswer[labDescent](t, "hopfield", labRequest{"patterns": [][]float32{pattern}, "cue": cue, "rule": c.rule, "random": c.random})
		restored := got.Status == "stored" && got.Nearest == 0 && slices.Equal(got.State, pattern)
		if restored != c.holds || len(got.Unstable) != c.random+1 || (got.Unstable[0] == 0) != c.holds {
			t.Errorf("%+v: ended %s near %d, with these units unstable: %v", c, got.Status, got.Nearest, got.Unstable)
		}
	}
}

func TestLabHashesAsTheLibraryDoes(t *testing.T) {
	vector := coinFlips(1, 60)
	other := withFirstFlipped(vector, 5)
	request := labRequest{"vector": vector, "other": other, "cells": 3000, "winners": 300, "seed": 5}
	got := labAnswer[labHashing](t, "flyhash", request)
	circuit, err := flyhash.New(60, flyhash.Options{Cells: 3000, Winners: 300, Seed: 5})
	if err != nil {
		t.Fatal(err)
	}
	tags, err := circuit.HashBatch(t.Context(), [][]float32{vector, other}, flyhash.HashOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Cells, tags[0].Cells) || !slices.Equal(got.OtherCells, tags[1].Cells) || got.Shared != flyhash.Overlap(tags[0], tags[1]) {
		t.Errorf("the tags are %v and %v, sharing %d; want %v", got.Cells, got.OtherCells, got.Shared, tags)
	}
	var mean, sum float32
	for _, v := range vector {
		mean += v / 60
	}
	for _, input := range got.Wiring {
		sum += vector[input] - mean
	}
	if strongest := slices.Max(got.Expansion); len(got.Expansion) != 3000 || math.Abs(float64(sum-strongest)) > 1e-4 {
		t.Errorf("the wiring adds up to %v, and the strongest of %d cells to %v", sum, len(got.Expansion), strongest)
	}

	request["values"] = true
	closer := labAnswer[labHashing](t, "flyhash", request)
	if got.Correlation < 0.9 || closer.Correlation <= got.Correlation {
		t.Errorf("the correlation is %v, and %v with values", got.Correlation, closer.Correlation)
	}
	for i, v := range vector {
		if math.Abs(closer.Reconstruction[i]-float64(v)) > 0.1 {
			t.Errorf("input %d comes back as %v, want %v", i, closer.Reconstruction[i], v)
		}
	}
}

func TestLabReconstructsAConstantVector(t *testing.T) {
	for _, vector := range [][]float64{{3}, {0, 0, 0}, {2, 2, 2, 2}} {
		for _, values := range []bool{false, true} {
			got := labAnswer[labHashing](t, "flyhash", labRequest{"vector": vector, "values": values})
			if !slices.Equal(got.Reconstruction, vector) || got.Correlation != 0 {
				t.Errorf("%v comes back as %v, with the correlation %v", vector, got.Reconstruction, got.Correlation)
			}
		}
	}
}

func TestLabNamesTheFieldThatItRefuses(t *testing.T) {
	pair := []float32{0, 1}
	one := [][]float32{pair}
	for _, c := range []struct {
		name, field string
		request     labRequest
	}{
		{"hopfield", "patterns", labRequest{"patterns": [][]float32{}, "cue": pair}},
		{"hopfield", "patterns", labRequest{"patterns": slices.Repeat(one, 65), "cue": pair}},
		{"hopfield", "patterns", labRequest{"patterns": [][]float32{{0, 1, 1}}, "cue": pair}},
		{"hopfield", "patterns", labRequest{"patterns": [][]float32{{0, 0.5}}, "cue": pair}},
		{"hopfield", "patterns", labRequest{"patterns": []any{nil}, "cue": pair}},
		{"hopfield", "cue", labRequest{"patterns": one, "cue": make([]float32, 257)}},
		{"hopfield", "cue", labRequest{"patterns": one, "cue": []any{nil, nil}}},
		{"hopfield", "cue", labRequest{"patterns": one, "cue": []float32{0, 7}}},
		{"hopfield", "random", labRequest{"patterns": one, "cue": pair, "random": 321}},
		{"hopfield", "rule", labRequest{"patterns": one, "cue": pair, "rule": "given"}},
		{"flyhash", "vector", labRequest{"vector": make([]float32, 1025)}},
		{"flyhash", "vector", labRequest{"vector": []float32{3e38, -3e38}}},
		{"flyhash", "other", labRequest{"vector": pair, "other": []float32{1}}},
		{"flyhash", "cells", labRequest{"vector": pair, "cells": 16385}},
		{"flyhash", "winners", labRequest{"vector": pair, "cells": 10, "winners": 11}},
	} {
		response := askLab(t, c.name, c.request)
		body := response.Body.String()
		if named := regexp.MustCompile(`"location":"(body\.)?` + c.field); response.Code != http.StatusUnprocessableEntity || !named.MatchString(body) {
			t.Errorf("%s of %s: status %d: %s", c.field, c.name, response.Code, body)
		}
	}
}

func TestLabAnswersOrRefusesWhateverItIsGiven(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	drawn := func(length int, from ...any) []any {
		values := make([]any, length)
		for i := range values {
			values[i] = from[random.IntN(len(from))]
		}
		return values
	}
	extremes := []any{0, 1, -1, 1e-45, 1e-30, 1e30, 8e37, -8e37}
	for range 100 {
		units := 2 + random.IntN(12)
		for name, request := range map[string]labRequest{
			"hopfield": {
				"patterns": []any{drawn(units, 0, 1), drawn(units, -1, 1)}, "cue": drawn(units, 0, 1, nil), "random": random.IntN(3 * units),
				"rule": drawn(1, "auto", "hebb", "storkey", "projection", "mpf", "dense", "exponential")[0],
			},
			"flyhash": {"vector": drawn(2*units, drawn(3, extremes...)...), "cells": 1 + random.IntN(40), "values": random.IntN(2) == 0},
		} {
			response := askLab(t, name, request)
			if code := response.Code; code != http.StatusOK && code != http.StatusUnprocessableEntity || !json.Valid(response.Body.Bytes()) {
				t.Fatalf("%s of %v: status %d: %s", name, request, code, response.Body)
			}
		}
	}
}
