package flyhash

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

func mustTrain(t *testing.T, c *Circuit, rows [][]float32, labels []string) *Classifier {
	t.Helper()
	classifier, err := NewClassifier(c, ClassifierOptions{})
	must(t, err)
	must(t, classifier.Train(t.Context(), rows, labels, 0))
	return classifier
}

func TestClassifierTellsClustersApart(t *testing.T) {
	for inputs, byDistance := range map[int]bool{6: true, 16: false, 48: false} { // at 6, two clusters lie in much the same direction
		rows, labels := clusters(120, inputs)
		if byDistance {
			receptors, err := NewReceptors(rows[:100], 0)
			must(t, err)
			rows, err = receptors.Respond(t.Context(), rows, 0)
			must(t, err)
		}
		c, err := NewClassifierCircuit(len(rows[0]), 0)
		must(t, err)
		predictions, err := mustTrain(t, c, rows[:100], labels[:100]).Predict(t.Context(), rows[100:], 0)
		must(t, err)
		for i, p := range predictions {
			if p.Label != labels[100+i] || p.Novelty >= 1 {
				t.Errorf("%d inputs: got %+v, want %s", inputs, p, labels[100+i])
			}
		}
	}
}

func TestNoveltyIsDecayToThePowerOfWins(t *testing.T) {
	c, row := mustNew(t, 8, Options{}), randomRows(1, 8)
	for _, test := range []struct {
		wins        int
		decay, want float64
	}{
		{3, 0.8, 0.512},
		{4000, 0.8, 0}, // 0.8⁴⁰⁰⁰ underflows
		{3, 0, 0.125},
		{4000, 0, math.Pow(0.5, 4000/(3999.5/20/4))},
	} {
		labels := append(slices.Repeat([]string{"a"}, test.wins-1), slices.Repeat([]string{"b"}, test.wins)...)
		classifier := mustTrain(t, c, slices.Repeat(row, len(labels)), labels)
		classifier.options.Decay = test.decay
		got, err := classifier.Predict(t.Context(), row, 0)
		if err != nil || got[0].Label != "b" || math.Abs(got[0].Novelty-test.want) > 1e-9*test.want {
			t.Errorf("%+v: got %v, %v", test, got, err)
		}
	}
}

func TestMergingIsTrainingOnBoth(t *testing.T) {
	rows, labels := clusters(40, 8)
	merged := mustTrain(t, mustNew(t, 8, Options{}), rows[37:], labels[37:])
	must(t, merged.Merge(mustTrain(t, mustNew(t, 8, Options{}), rows[:37], labels[:37])))
	if whole := mustTrain(t, merged.circuit, rows, labels); !reflect.DeepEqual(merged.classes, whole.classes) {
		t.Error("the counts differ")
	}
	wantError(t, merged.Merge(mustTrain(t, mustNew(t, 8, Options{Seed: 1}), rows, labels)), "different circuits")
}
