package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/allowance"
)

const (
	problemType = "application/problem+json"
	// statusGone is what the metrics show, by custom, for a client that hung up.
	statusGone = 499
)

// refusal is an error as RFC 9457 has it sent.
func refusal(status int, format string, args ...any) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// A fieldError says what is wrong with one field of a request, such as records[2].meta.year.
type fieldError struct{ path, cause string }

func (e *fieldError) Error() string { return e.path + ": " + e.cause }

// inField places an error, if there is one, in a field or an element.
func inField(path string, err error) error {
	if err == nil {
		return nil
	}
	inner, ok := errors.AsType[*fieldError](err)
	switch {
	case !ok:
		return &fieldError{path, err.Error()}
	case strings.HasPrefix(inner.path, "["):
		return &fieldError{path + inner.path, inner.cause}
	}
	return &fieldError{path + "." + inner.path, inner.cause}
}

func element(i int) string { return fmt.Sprintf("[%d]", i) }

// blame returns the field that an error is about, or nil if the request is not at fault.
func blame(err error) *fieldError {
	if field, ok := errors.AsType[*fieldError](err); ok {
		return field
	}
	if bad, ok := errors.AsType[*flymem.FieldError](err); ok {
		return &fieldError{bad.Field, strings.TrimPrefix(bad.Error(), bad.Field+": ")}
	}
	return nil
}

// inRow places a Memory's error for one row of a batch in the request's list of that name.
func inRow(list string, err error) error {
	row, ok := errors.AsType[*flymem.RowError](err)
	if !ok {
		return err
	}
	if field := blame(row.Err); field != nil && list == "records" {
		return inField(list+element(row.Row), field)
	}
	return inField(list+element(row.Row), row.Err)
}

// problemOf returns what a client is told of an error. That never names the server's files.
func problemOf(err error) *huma.ErrorModel {
	if problem, ok := errors.AsType[*huma.ErrorModel](err); ok {
		return problem
	}
	var passing interface{ Temporary() bool }
	switch {
	case errors.Is(err, flymem.ErrNotFound):
		return refusal(http.StatusNotFound, "%v", err)
	case errors.Is(err, allowance.ErrSpent):
		return errLongAnswer
	case errors.Is(err, flymem.ErrReadOnly):
		return refusal(http.StatusForbidden, "the server is read-only")
	case errors.Is(err, context.Canceled):
		return refusal(statusGone, "the request was cancelled")
	case errors.Is(err, context.DeadlineExceeded):
		return refusal(http.StatusGatewayTimeout, "the request ran out of time; a write may or may not have been done")
	case errors.Is(err, flymem.ErrClosed), errors.As(err, &passing) && passing.Temporary():
		return refusal(http.StatusServiceUnavailable, "the store is not available; try again")
	case errors.Is(err, syscall.ENOSPC):
		return refusal(http.StatusInsufficientStorage, "the server's disk is full")
	case errors.Is(err, flymem.ErrDamaged):
		return refusal(http.StatusInternalServerError, "the store is damaged; the server's log says where")
	}
	if field := blame(err); field != nil {
		problem := refusal(http.StatusUnprocessableEntity, "%v", field)
		problem.Errors = []*huma.ErrorDetail{{Location: field.path, Message: field.cause}}
		return problem
	}
	return refusal(http.StatusInternalServerError, "the request failed; the server's log says why")
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem := problemOf(err)
	if problem.Status >= http.StatusInternalServerError && !errors.Is(err, problem) {
		s.options.Log.Error("request failed", "path", r.URL.Path, "error", err)
	}
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(problem) // text and numbers always can be
	w.Header().Set("Content-Type", problemType)
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	// Many clients read no answer until they have sent their whole body, and would see only a reset.
	// So the answer goes at once, and then the rest of the body is taken, within reason.
	control := http.NewResponseController(w)
	drain := r.Header.Get("Expect") == "" && r.ContentLength <= maxBodies && control.EnableFullDuplex() == nil
	w.WriteHeader(problem.Status)
	if _, err := body.WriteTo(w); err == nil && drain && control.Flush() == nil {
		_, _ = io.CopyN(io.Discard, r.Body, maxBodies) // the client has its answer
	}
}
