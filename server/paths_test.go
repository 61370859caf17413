package server_test

import (
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/server"
)

func TestThePathsOfPicturesStayOnTheServer(t *testing.T) {
	const folder = "/private/album/"
	memory := memoryWith(t, flymem.L2)
	for _, record := range onALine(30) {
		record.Meta["file"], record.Meta["bytes"] = folder+"cat.jpg", 7
		sure(0, memory.Put(t.Context(), record))
	}
	site := siteOf(t, memory, server.Options{})
	const put = `{"records":[{"id":"0","vector":[0,1],"meta":{"file":"` + folder + `","bytes":7}}]}`
	expectPaths := func(want bool) {
		for line, body := range map[string]string{
			"GET /v1/record?id=3": "", "GET /v1/records": "", "GET /v1/neighbours?id=3": "",
			"POST /v1/search": `{"vector":[3,1],"where":"n > 2"}`, "POST /v1/search/batch": `{"vectors":[[3,1],[9,1]]}`,
			"POST /v1/recall": `{"vector":[3.5,1]}`, "POST /v1/recall/batch": `{"vectors":[[3,1],[3.5,1]]}`,
		} {
			if got := site.ok(line, body); strings.Contains(got, folder) != want || !strings.Contains(got, `"bytes":7`) {
				t.Errorf("%s: %s", line, got)
			}
		}
	}
	expectPaths(true) // in any other store, the field is its user's own
	site.ok("POST /v1/records", put)
	site.ok("POST /v1/search", `{"vector":[3,1],"where":"file > '/p'"}`)

	batch := sure(memory.Begin(t.Context()))
	sure(0, batch.SetLayout(flymem.Layout{Picture: flymem.Picture{Width: 2, Height: 1, Channels: 1}}))
	sure(batch.Commit())
	expectPaths(false)
	site.refuses("POST /v1/records", put, 422, "records[0].meta: in a store of pictures")
	site.refuses("POST /v1/search", `{"vector":[3,1],"where":"n > 0 and field('file') > '/p'"}`, 422, "where: in a store of pictures")
	site.refuses("POST /v1/delete", `{"where":"file > '/p'"}`, 422, "where: in a store of pictures")
	site.refuses("GET /v1/records?where=file>1", "", 422, "where: in a store of pictures")
	if sure(memory.Get(t.Context(), "3")).Meta["file"] == nil {
		t.Error("the store has lost the path")
	}
}
