package server

// The limits on one request. Struct tags repeat some of them, for the OpenAPI document.
const (
	maxK = 10_000
)
