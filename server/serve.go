package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
)

// DefaultAddress is where flymem serve listens unless told otherwise.
const DefaultAddress = "127.0.0.1:3596"

// ErrNoToken is returned by Listen for an address that other machines could reach.
var ErrNoToken = errors.New("an address other than loopback needs a token")

// Listen opens a TCP address, if a server with these options may answer there.
func Listen(address string, options Options) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() && options.Token == "" {
		return nil, fmt.Errorf("%s: %w", address, ErrNoToken)
	}
	return net.Listen("tcp", resolved.String())
}

// Serve answers requests until ctx ends, with time-outs for slow clients. Then it closes the listener,
// gives the requests under way Options.Timeout to finish, and returns nil if they did.
// For TLS, wrap the listener with tls.NewListener. Serve does not close the Memory.
func Serve(ctx context.Context, listener net.Listener, memory Memory, options Options) error {
	s := newServer(memory, options)
	site := &http.Server{
		Handler:           s,
		MaxHeaderBytes:    maxHeader,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       transferTimeout,
		WriteTimeout:      transferTimeout + s.options.Timeout + transferTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- site.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.options.Timeout)
	defer cancel()
	if site.Shutdown(grace) != nil {
		err = errors.Join(err, fmt.Errorf("requests still under way after %v were cut off", s.options.Timeout), site.Close())
	}
	s.backup.Lock() // once its temporary copy is gone
	return err
}
