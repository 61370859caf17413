package server

import "time"

// The defaults of Options.
const (
	DefaultQueue   = 256
	DefaultTimeout = 30 * time.Second
)

// The limits on one request. Struct tags state those on k and on a page of records.
const (
	maxBody    = 64 << 20
	maxHeader  = 64 << 10
	maxBatch   = 10_000  // of vectors, records or ids
	maxHits    = 100_000 // for all of a batch's queries together
	maxMembers = 100_000 // of the metadata of one record, or of params, with those of their lists
	maxAnswer  = 256 << 20
)

// The limits on all requests together.
const (
	maxBodies    = 4 * maxBody
	readsPerCore = 4  // so that a few long requests do not hold up the short ones
	maxWrites    = 64 // they mostly wait for the disk, and share each sync
)

// How long a client may take.
const (
	headerTimeout   = 10 * time.Second
	transferTimeout = time.Minute // to send a request, or to take an answer
	idleTimeout     = 2 * time.Minute
)
