package server

import (
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem"
)

func problemOf(err error) *huma.ErrorModel {
	status := http.StatusUnprocessableEntity
	if errors.Is(err, flymem.ErrNotFound) {
		status = http.StatusNotFound
	}
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: err.Error()}
}
