package server

import (
	"encoding/json"
	"math"
)

// vector is a JSON array in which null is unknown.
type vector []float32

func (v *vector) UnmarshalJSON(data []byte) error {
	var values []*float32
	err := json.Unmarshal(data, &values)
	*v = make(vector, len(values))
	for i, value := range values {
		if (*v)[i] = float32(math.NaN()); value != nil {
			(*v)[i] = *value
		}
	}
	return err
}

// metadata are named values, with the types that a record keeps.
type metadata map[string]any
