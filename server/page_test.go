package server_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestPageFilesComeWithTheirTypeAndPolicy(t *testing.T) {
	files, err := os.ReadDir("page")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		path := "/page/" + file.Name()
		if file.Name() == "index.html" {
			path = "/"
		}
		response := fromEmptyServer(t, http.MethodGet, path, nil)
		header := response.Header()
		if response.Code != http.StatusOK || header.Get("Content-Type") == "" || !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: status %d, with %v", path, response.Code, header)
		}
	}
	if response := fromEmptyServer(t, http.MethodGet, "/page/missing.js", nil); response.Code != http.StatusNotFound {
		t.Errorf("a missing file has the status %d", response.Code)
	}
}
