// Package server puts a Memory behind HTTP: a JSON API with its OpenAPI document, and a page.
// docs/server.md describes the API.
//
// A request passes the guard, which refuses other sites, and then the route of its operation, which
// checks the token, takes the body and waits in the queue. Huma describes the operations and runs the
// small ones. Those that carry vectors are read by a form, which is many times quicker.
package server

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	expression "github.com/flymem/flymem/internal/filter"
)

// Options say who may use a server, and for what. The zero value serves this machine alone.
type Options struct {
	// Token, if set, must come with each call of the API, as "Authorization: Bearer TOKEN".
	// Without one, only loopback addresses are served.
	Token string
	// Hosts are the names by which clients may call the server, besides localhost and its IP addresses.
	Hosts []string
	// ReadOnly refuses to put and to delete.
	ReadOnly bool
	// Queue is how many requests may be under way, running or waiting. Further ones get status 503.
	Queue int
	// Timeout is how long a request may wait and run once it has arrived. A backup has no such limit.
	Timeout time.Duration
	// Log gets the cause of each failure that is not the client's. By default it is slog.Default.
	Log *slog.Logger
}

type server struct {
	memory  Memory
	options Options
	// An operation that is registered with api gets the token's check, the queue, the limits and the
	// metrics. What is registered with mux is open to all who may reach the server.
	api huma.API
	mux *http.ServeMux

	filters expression.Cache // for the fields that they name
	queue   *queue
	metrics *metrics
	backup  sync.Mutex // held while a copy is on disk
}

// New returns the handler of the API and the page. It does not close the Memory.
func New(memory Memory, options Options) http.Handler { return newServer(memory, options) }

func newServer(memory Memory, options Options) *server {
	options.Hosts = slices.Clone(options.Hosts)
	options.Queue = cmp.Or(max(options.Queue, 0), DefaultQueue)
	options.Timeout = cmp.Or(max(options.Timeout, 0), DefaultTimeout)
	options.Log = cmp.Or(options.Log, slog.Default())
	s := &server{memory: memory, options: options, mux: http.NewServeMux(), queue: newQueue(options.Queue)}
	s.metrics = newMetrics(memory, s.queue)

	config := huma.DefaultConfig("flymem", "1")
	config.Info.Description = "An associative memory for vectors."
	config.OpenAPIPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.DocsPath = "" // that page would load scripts from elsewhere
	if options.Token != "" {
		config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
		config.Security = []map[string][]string{{"token": {}}}
	}
	s.api = huma.NewAPI(config, router{s})
	s.addInfo()
	s.addRecords()
	s.addWrites()
	s.addSearch()
	s.addRecall()
	s.addBackup()
	s.addMonitoring()
	s.addPage()
	s.addDocument()
	return s
}

func (s *server) addDocument() {
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, r *http.Request) {
		b, err := document()
		s.reply(w, r, b, err)
	})
}
