package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/server"
)

const tokenVariable = "FLYMEM_TOKEN"

// serving is what the flags of a command that serves say.
type serving struct {
	options           server.Options
	address           string
	tokenFile         string
	certFile, keyFile string
}

func (s *serving) flags(command *cobra.Command) {
	s.options.Queue, s.options.Timeout = server.DefaultQueue, server.DefaultTimeout
	s.listenFlag(command)
	flags := command.Flags()
	flags.StringVar(&s.tokenFile, "token-file", "", "require the token that the file at `PATH` holds")
	flags.StringSliceVar(&s.options.Hosts, "host", nil, "a `NAME` by which clients may call the server")
	flags.StringVar(&s.certFile, "tls-cert", "", "serve HTTPS with the PEM certificates at `PATH`")
	flags.StringVar(&s.keyFile, "tls-key", "", "the `PATH` of their private key")
	flags.BoolVar(&s.options.ReadOnly, "read-only", false, "refuse to put and to delete")
	flags.Var(checked(&s.options.Queue, parseCount), "queue", "answer 503 while `N` requests are under way")
	flags.Var(checked(&s.options.Timeout, parseTimeout), "timeout", "the `TIME` that a request may wait and run")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (s *serving) listenFlag(command *cobra.Command) {
	s.address = server.DefaultAddress
	command.Flags().Var(checked(&s.address, parseAddress), "listen", "the `ADDRESS` to listen on; port 0 takes a free one")
}

// parseAddress takes a port alone for one on loopback.
func parseAddress(text string) (string, error) {
	if _, err := strconv.ParseUint(text, 10, 16); err == nil {
		return net.JoinHostPort("127.0.0.1", text), nil
	}
	if _, _, err := net.SplitHostPort(text); err != nil {
		return "", errors.New("must be a port, or a host and port such as " + server.DefaultAddress)
	}
	return text, nil
}

func parseTimeout(text string) (time.Duration, error) {
	if timeout, err := time.ParseDuration(text); err == nil && timeout > 0 {
		return timeout, nil
	}
	return 0, errors.New("must be a length of time, such as 30s or 2m")
}

// token refuses an empty one, which would open the server to all where it was meant to be closed.
func (s *serving) token() (string, error) {
	source := tokenVariable
	token, given := os.LookupEnv(source)
	if s.tokenFile != "" {
		content, err := os.ReadFile(s.tokenFile)
		if err != nil {
			return "", err
		}
		source, token, given = s.tokenFile, strings.TrimPrefix(string(content), "\ufeff"), true
	}
	token = strings.TrimSpace(token)
	if given && (token == "" || strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' })) {
		return "", fmt.Errorf("%s must hold a token: one line of ASCII text", source)
	}
	return token, nil
}

// listen opens the address, and completes the options.
func (s *serving) listen() (listener net.Listener, err error) {
	if s.options.Token, err = s.token(); err != nil {
		return nil, err
	}
	if host, _, _ := net.SplitHostPort(s.address); host != "" && net.ParseIP(host) == nil {
		s.options.Hosts = append(s.options.Hosts, host)
	}
	var secure *tls.Config
	if s.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", s.certFile, s.keyFile, err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
		s.options.Hosts = append(s.options.Hosts, certificate.Leaf.DNSNames...)
	}
	listener, err = server.Listen(s.address, s.options)
	if errors.Is(err, server.ErrNoToken) {
		return nil, fmt.Errorf("%w, from --token-file or %s", err, tokenVariable)
	}
	if err == nil && secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return listener, err
}

// serve says where a memory of that name is served, and does so until ctx ends.
func (a *app) serve(ctx context.Context, memory server.Memory, name string, s serving) error {
	info, err := memory.Info()
	if err != nil {
		return err
	}
	listener, err := s.listen()
	if err != nil {
		return err
	}
	a.bar.stop()
	address, scheme := *listener.Addr().(*net.TCPAddr), "https"
	if s.certFile == "" {
		if scheme = "http"; !address.IP.IsLoopback() {
			a.complain("without --tls-cert, the token and the records cross the network unencrypted")
		}
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	url := scheme + "://" + address.String()
	if a.json {
		err = a.writeSummary(ctx, field{"url", url}, field{"count", info.Count})
	} else {
		err = a.write(ctx, fmt.Appendf(nil, "serving %s (%s) at %s\n", appendVisible(nil, name), counted(info.Count, "record"), url))
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	s.options.Log = slog.New(slog.NewTextHandler(a.stderr, nil))
	return server.Serve(ctx, listener, memory, s.options)
}
