package server_test

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/result"
	"github.com/flymem/flymem/server"
)

func TestEveryEncodingIsAnsweredAsTheLibraryAnswers(t *testing.T) {
	memory := memoryWith(t, flymem.Cosine)
	site, queries := siteOf(t, memory, server.Options{}), normalRows(2, 300, 24)
	site.ok("POST /v1/records", inNPY(normalRows(1, 500, 24)...))
	var found, recalled, packed []string
	for i, query := range queries {
		found = append(found, string(result.Hits(nil, fmt.Sprint(i), sure(memory.Search(t.Context(), query, flymem.SearchOptions{K: 3})))))
		recalled = append(recalled, string(result.Answer(nil, fmt.Sprint(i), sure(memory.Recall(t.Context(), query, flymem.RecallOptions{Blend: true})))))
		packed = append(packed, inBase64(query))
	}
	for _, c := range []struct {
		path, name, value string
		want              []string
	}{{"search", "k", "3", found}, {"recall", "blend", "true", recalled}} {
		one, option, query := "POST /v1/"+c.path, fmt.Sprintf(`,%q:%s}`, c.name, c.value), "?"+c.name+"="+c.value
		site.expect(one, `{"vector":`+inJSON(queries[0])+option, c.want[0])
		site.expect(one, `{"vector":`+packed[0]+option, c.want[0])
		site.expect(one+query, inNPY(queries[0]), c.want[0])
		all := `{"results":[` + strings.Join(c.want, ",") + `]}`
		site.expect(one+"/batch", `{"vectors":`+inJSON(queries)+option, all)
		site.expect(one+"/batch", `{"vectors":[`+strings.Join(packed, ",")+"]"+option, all)
		site.expect(one+"/batch"+query, inNPY(queries...), all)
		site.expect(one+"/batch", `{"vectors":[]}`, `{"results":[]}`)
	}
}

func TestRecordsComeBackAsTheyWerePut(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2), server.Options{})
	const rest = `"vector":[0.1,-0,1e-45,3.4028235e+38],"meta":{"big":9007199254740993,"float":2.0,"none":[],"tags":["a","<b>"],` +
		`"text":"[1]","time":{"$time":"2024-06-01T12:00:00.5+02:00"},"yes":true}}`
	ids := []string{"9007199254740993", "007", "a/b c", "Zoë", ".", "..", "../x", "50%", "%2F", "a+b&id=c#d?", " ", "null", "\x00\n\"\\", "😀", strings.Repeat("é", 2048)}
	for _, id := range ids {
		site.expect("POST /v1/records", `{"records":[{"id":`+inJSON(id)+","+rest+`]}`, `{"added":1,"replaced":0,"ids":[`+inJSON(id)+`]}`)
		got := site.ok("GET /v1/record?id="+url.QueryEscape(id), "")
		var record struct{ ID string }
		if sure(0, json.Unmarshal([]byte(got), &record)); record.ID != id || !strings.HasSuffix(got, rest) {
			t.Errorf("%q came back as %s", id, got)
		}
	}
	site.expect("POST /v1/delete", `{"ids":`+inJSON(append(ids, "absent", "absent"))+`}`, fmt.Sprintf(`{"deleted":%d,"not_found":1}`, len(ids)))
	site.refuses("GET /v1/record?id=007", "", 404, `no such record: "007"`)
}

func TestPutNumbersRecordsAndLandsWhole(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2, onALine(2)...), server.Options{})
	site.expect("POST /v1/records", `{"records":[{"vector":[5,5]},{"id":"1","vector":[6,6]},{"id":null,"vector":[7,7],"meta":null}]}`,
		`{"added":2,"replaced":1,"ids":["2","1","3"]}`)
	site.expect("GET /v1/record?id=3", "", `{"id":"3","vector":[7,7]}`)
	site.refuses("POST /v1/records", `{"records":[{"vector":[8,8]},{"vector":[8]}]}`, 422, "records[1].vector: vector has 1 dimensions")
	site.expect("GET /v1/info", "", `{"count":4,"dim":2,"metric":"l2","read_only":false}`)
}

func TestBodiesAsPeopleWriteThem(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2, onALine(9)...), server.Options{})
	want := site.ok("POST /v1/search", `{"vector":[2,1],"k":2}`)
	for _, body := range []string{
		"\ufeff{\r\n\t\"k\" : 2.0 ,\r\n\t\"vector\" : [\r\n 2.0 ,\r\n 1E0\r\n ]\r\n}\r\n",
		`{"vector":[2.00000000000000000000000001, 0.1e+1], "k":2, "where":"", "within":null, "params":{}}`,
		`{"\u0076ector":"AAAAQAAAgD8\u003d\n","k":2}`,
	} {
		site.expect("POST /v1/search", body, want)
	}
	nan := float32(math.NaN())
	want = site.ok("POST /v1/recall", inNPY([]float32{2, nan}))
	for _, cue := range []string{"[2,null]", "[2, NaN]", inBase64([]float32{2, nan})} {
		site.expect("POST /v1/recall", `{"vector":`+cue+`}`, want)
	}
	if !strings.Contains(want, `"id":"2","distance":0,"margin":null,"vector":[2,1]`) {
		t.Error(want)
	}
}

func TestFiltersAndPages(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2, onALine(9)...), server.Options{})
	list := "GET /v1/records?" + url.Values{"where": {"n in $odd"}, "params": {`{"odd":[1,3,5]}`}, "limit": {"2"}}.Encode()
	site.expect(list, "", `{"records":[{"id":"1","vector":[1,1],"meta":{"n":1}},{"id":"3","vector":[3,1],"meta":{"n":3}}],"next":2}`)
	site.expect(list+"&offset=2", "", `{"records":[{"id":"5","vector":[5,1],"meta":{"n":5}}]}`)
	site.expect(list+"&offset=3", "", `{"records":[]}`)
	site.expect("POST /v1/search", `{"vector":[0,1],"k":1,"where":"n > $least","params":{"least":6}}`, `{"query":"0","hits":[{"id":"7","distance":7,"meta":{"n":7}}]}`)
	site.expect("POST /v1/delete", `{"where":"n >= 2"}`, `{"deleted":7,"not_found":0}`)
	site.refuses("POST /v1/delete", `{"where":"not kept"}`, 422, `where: no record has the field "kept"`)
	site.expect("POST /v1/delete", `{"where":"n >= 0"}`, `{"deleted":2,"not_found":0}`)
	site.expect("POST /v1/search", `{"vector":[0,1],"where":"n > 0"}`, `{"query":"0","hits":[]}`)
}

func TestNeighboursLeaveOutTheRecordAlone(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2, slices.Repeat([]flymem.Record{{Vector: []float32{1}}}, 30)...), server.Options{})
	site.expect("GET /v1/neighbours?id=1&k=2", "", `{"query":"1","hits":[{"id":"0","distance":0},{"id":"2","distance":0}]}`)
	site.expect("GET /v1/neighbours?id=9&k=2", "", `{"query":"9","hits":[{"id":"0","distance":0},{"id":"1","distance":0}]}`)
	if got := site.ok("GET /v1/neighbours?id=9&within=0", ""); strings.Count(got, `"id"`) != 29 {
		t.Error(got)
	}
}

func TestBackupUnpacksToAStore(t *testing.T) {
	store, temporary := t.TempDir(), t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, temporary)
	}
	site := siteOf(t, memoryWith(t, flymem.L2, onALine(9)...), server.Options{ReadOnly: true})
	archive, last := tar.NewReader(site.call("GET /v1/backup", "").Body), ""
	for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
		last = sure(header, err).Name
		sure(0, os.WriteFile(filepath.Join(store, last), sure(io.ReadAll(archive)), 0o600))
	}
	sure(flymem.Check(t.Context(), store))
	if count, left := sure(flymem.Stat(store)).Count, sure(os.ReadDir(temporary)); count != 9 || last != "manifest" || len(left) > 0 {
		t.Errorf("%d records, with %s last and %v left behind", count, last, left)
	}
}

func TestAMemoryWithNoFurtherMethods(t *testing.T) {
	site := siteOf(t, struct{ server.Memory }{memoryWith(t, flymem.L2)}, server.Options{})
	site.expect("POST /v1/records", `{"records":[{"id":"a","vector":[1],"meta":{"n":1}}]}`, `{"ids":["a"]}`)
	site.expect("POST /v1/search", `{"vector":[1],"where":"n == 2"}`, `{"query":"0","hits":[]}`)
	site.refuses("POST /v1/records", `{"records":[{"id":"b","vector":[1,2]}]}`, 422, "records[0].vector: ")
	site.refuses("POST /v1/records", `{"records":[{"vector":[1]}]}`, 422, "records[0].id: is required")
	site.refuses("POST /v1/delete", `{"where":"n == 1"}`, 422, "where: this store deletes by id alone")
	if document := site.ok("GET /openapi.json", ""); strings.Contains(document, "/v1/backup") || strings.Contains(document, `"list"`) {
		t.Error("the document offers what the memory lacks")
	}
}

func TestMetricsCountByOperationAndStatus(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2, onALine(3)...), server.Options{})
	for _, id := range []string{"0", "1", "x"} {
		site.call("GET /v1/record?id="+id, "")
	}
	got := site.ok("GET /metrics", "")
	for _, want := range []string{
		`flymem_requests_total{code="200",operation="get"} 2`, `flymem_requests_total{code="404",operation="get"} 1`,
		`flymem_request_duration_seconds_count{operation="get"} 3`, "flymem_records 3", "flymem_queued_requests 0",
	} {
		if !strings.Contains(got, "\n"+want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
}
