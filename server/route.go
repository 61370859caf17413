package server

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/flymem/flymem"
)

// An access says how an operation is let in. It is kept in the operation's Metadata.
type access int

const (
	reading  access = iota // through the queue; the default
	writing                // likewise, unless the server is read-only
	unqueued               // at once, and with no time-out
	public                 // likewise, and with no token
)

const accessKey = "access"

func (a access) metadata() map[string]any { return map[string]any{accessKey: a} }

// router gives each of huma's operations a route.
type router struct{ *server }

func (r router) Handle(op *huma.Operation, handler func(huma.Context)) {
	r.route(op, func(c *call, request *http.Request) {
		request = request.WithContext(&c.ctx)
		request.Body = io.NopCloser(bytes.NewReader(c.body))
		handler(humago.NewContext(op, request, c))
	})
}

// A call is the ResponseWriter of one request, and what that request holds until it is answered.
type call struct {
	http.ResponseWriter
	ticket
	ctx    callContext // of an operation that goes through the queue
	status int
}

// WriteHeader ends the call's turn, so that a client that is slow to read holds up no other.
func (c *call) WriteHeader(status int) {
	c.endTurn()
	c.status = status
	c.ResponseWriter.WriteHeader(status)
}

func (c *call) Write(b []byte) (int, error) {
	if c.status == 0 {
		c.WriteHeader(http.StatusOK)
	}
	return c.ResponseWriter.Write(b)
}

// Unwrap is for http.ResponseController.
func (c *call) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// route has handle called for each request of an operation that is let in.
func (s *server) route(op *huma.Operation, handle func(*call, *http.Request)) {
	a, _ := op.Metadata[accessKey].(access)
	observe := s.metrics.observer(op.OperationID)
	s.mux.HandleFunc(op.Method+" "+op.Path, func(w http.ResponseWriter, r *http.Request) {
		c, start := &call{ResponseWriter: w}, time.Now()
		w.Header()["Cache-Control"] = noStore
		if err := s.admit(a, c, r, handle); err != nil {
			s.reply(c, r, nil, err)
		}
		observe(c.status, time.Since(start))
	})
}

// admit calls handle, or else says why not.
func (s *server) admit(a access, c *call, r *http.Request, handle func(*call, *http.Request)) error {
	if err := s.authorise(r); err != nil && a != public {
		return err
	}
	switch {
	case a == writing && s.options.ReadOnly:
		return flymem.ErrReadOnly
	case a == unqueued || a == public:
		handle(c, r)
		return nil
	}
	defer c.leave()
	if err := c.enter(s.queue, r); err != nil {
		return err
	}
	c.ctx.parent, c.ctx.deadline, c.ctx.room.Limit = r.Context(), time.Now().Add(s.options.Timeout), maxAnswer
	defer c.ctx.release()
	if err := c.awaitTurn(&c.ctx, a); err != nil {
		return err
	}
	handle(c, r)
	return nil
}
