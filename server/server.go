// Package server puts a Memory behind HTTP: a JSON API with its OpenAPI document, and a page.
// docs/server.md describes the API.
package server

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// Options say who may use a server, and for what. The zero value serves this machine alone.
type Options struct {
	// Token, if set, must come with each call of the API, as "Authorization: Bearer TOKEN".
	Token string
	// ReadOnly refuses to put and to delete.
	ReadOnly bool
}

type server struct {
	memory  Memory
	options Options
	// An operation that is registered with api gets the token's check, the queue, the limits and the
	// metrics. What is registered with mux is open to all who may reach the server.
	api huma.API
	mux *http.ServeMux
}

// New returns the handler of the API and the page. It does not close the Memory.
func New(memory Memory, options Options) http.Handler {
	s := &server{memory: memory, options: options, mux: http.NewServeMux()}
	config := huma.DefaultConfig("flymem", "1")
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil // the docs page loads scripts from elsewhere
	s.api = humago.New(s.mux, config)
	s.addInfo()
	s.addRecords()
	s.addSearch()
	s.addRecall()
	s.addPage()
	return s.mux
}
