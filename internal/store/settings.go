package store

import "github.com/flymem/flymem/internal/input"

// Limits on what a store takes.
const (
	MaxDim            = input.MaxDim
	MaxIDSize         = 4096    // bytes
	MaxMetaSize       = 1 << 20 // bytes of one record's metadata, names included
	MaxCheckpointSize = 1 << 20 // bytes
)

// Settings say what a store's vectors are. The store acts on Dim alone, and keeps the rest for its callers.
type Settings struct {
	// Dim is the length of every vector. If it is 0, the first row committed sets it.
	Dim    int    `json:"dim"`
	Metric string `json:"metric"`
	// Model is a label for where the vectors came from.
	Model  string `json:"model,omitempty"`
	Recipe Recipe `json:"recipe,omitzero"`
}

// Recipe says how users' files were turned into vectors, so that queries can be treated alike.
type Recipe struct {
	Columns []Column `json:"columns,omitempty"`
	Picture Picture  `json:"picture,omitzero"`
}

// Column is the column of a table that one dimension came from. A value x is stored as (x − Offset)/Scale.
type Column struct {
	Name   string  `json:"name"`
	Offset float64 `json:"offset"`
	Scale  float64 `json:"scale"`
}

// Picture is the shape to which pictures were brought.
type Picture struct {
	Width    int `json:"width"`
	Height   int `json:"height"`
	Channels int `json:"channels"`
}

// state is all that a commit leaves behind, but for rows.
type state struct {
	Settings   Settings `json:"settings"`
	Commit     uint64   `json:"commit"`
	NextID     uint64   `json:"next_id"`
	Checkpoint []byte   `json:"checkpoint,omitempty"`
}
