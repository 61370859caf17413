package server_test

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/server"
)

func ExampleNew() {
	memory, err := flymem.New(flymem.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = memory.Put(context.Background(), flymem.Record{ID: "a", Vector: []float32{0, 0}}, flymem.Record{ID: "b", Vector: []float32{3, 4}})
	if err != nil {
		log.Fatal(err)
	}
	site := httptest.NewServer(server.New(memory, server.Options{}))
	defer site.Close()

	response, err := http.Post(site.URL+"/v1/search", "application/json", strings.NewReader(`{"vector":[3,4],"k":2}`))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stdout, response.Body); err != nil {
		log.Fatal(err)
	}
	// Output: {"query":"0","hits":[{"id":"b","distance":0},{"id":"a","distance":5}]}
}
