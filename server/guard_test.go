package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/server"
)

func TestOtherSitesAreRefused(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2), server.Options{Hosts: []string{"notes.example"}})
	for _, headers := range [][]string{
		{"Host: localhost:3596"}, {"Host: [::1]:3596"}, {"Host: Notes.Example"},
		{"Origin: http://127.0.0.1:3596", "Sec-Fetch-Site: same-origin"}, {"Origin: https://notes.example"}, {"Sec-Fetch-Site: none"},
	} {
		if w := site.call("GET /v1/info", "", headers...); w.Code != http.StatusOK {
			t.Errorf("%q: %s", headers, w.Body)
		}
	}
	for _, headers := range [][]string{
		{"Host: other.example:3596"}, {"Host: other.example", "Origin: http://other.example"}, {"Host: localhost.other.example"},
		{"Host: 127.0.0.1.other.example"}, {"Host: 192.0.2.1"}, {"Host: "},
		{"Origin: http://other.example"}, {"Origin: http://127.0.0.1:8000"}, {"Origin: https://notes.example:8000"}, {"Origin: null"},
		{"Sec-Fetch-Site: cross-site"}, {"Sec-Fetch-Site: same-site"},
	} {
		site.refuses("POST /v1/records", `{"records":[{"vector":[1]}]}`, 403, "", headers...)
		site.refuses("GET /v1/backup", "", 403, "", headers...)
		site.refuses("GET /", "", 403, "", headers...)
	}
	link := []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}
	if site.refuses("GET /v1/backup", "", 403, "", link...); site.call("GET /", "", link...).Code != http.StatusOK {
		t.Error("a link to the page does not open it")
	}
	site.expect("GET /v1/records", "", `{"records":[]}`)
}

func TestEveryOperationButHealthNeedsTheToken(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2), server.Options{Token: "sesame"})
	var document struct{ Paths map[string]map[string]any }
	sure(0, json.Unmarshal([]byte(site.ok("GET /openapi.json", "")), &document))
	site.expect("GET /healthz", "", `{"status":"ok"}`)
	if delete(document.Paths, "/healthz"); len(document.Paths) < 10 {
		t.Fatal(document)
	}
	for path, methods := range document.Paths {
		for method := range methods {
			line := strings.ToUpper(method) + " " + path
			for _, wrong := range []string{"", "Bearer", "Bearer sesam", "Bearer sesame2", "Basic sesame", "sesame"} {
				if site.refuses(line, "", 401, "the token", "Authorization: "+wrong).Get("WWW-Authenticate") != "Bearer" {
					t.Errorf("%s does not say what it needs", line)
				}
			}
			if w := site.call(line, "", "Authorization: bearer sesame", "Host: 192.0.2.1"); w.Code == 401 || w.Code == 403 {
				t.Errorf("%s: %s", line, w.Body)
			}
		}
	}
	site.refuses("GET /v1/info", "", 403, "Host", "Authorization: Bearer sesame", "Host: other.example")
}

func TestOnlyLoopbackIsServedWithoutAToken(t *testing.T) {
	if _, err := server.Listen(":0", server.Options{}); !errors.Is(err, server.ErrNoToken) {
		t.Errorf("listening on every address gave %v", err)
	}
	r := requestOf("GET /v1/info", nil)
	r = r.WithContext(context.WithValue(r.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("192.0.2.1")}))
	if w := siteOf(t, memoryWith(t, flymem.L2), server.Options{}).serve(r); w.Code != http.StatusForbidden {
		t.Errorf("a request to another address gave %s", w.Body)
	}
}

func TestReadOnly(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2, onALine(1)...), server.Options{ReadOnly: true})
	site.refuses("POST /v1/records", `{"records":[{"vector":[1,1]}]}`, 403, "the server is read-only")
	site.refuses("POST /v1/delete", `{"ids":["0"]}`, 403, "the server is read-only")
	site.expect("GET /v1/info", "", `{"count":1,"dim":2,"metric":"l2","read_only":true}`)
}
