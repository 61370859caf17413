package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/flymem/flymem/internal/decode"
)

// ServeHTTP routes a request, unless another site could have had a browser send it.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["X-Content-Type-Options"] = noSniff
	if err := s.guard(r); err != nil {
		s.metrics.foreign.Inc()
		s.reply(w, r, nil, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *server) guard(r *http.Request) error {
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	switch origin := r.Header.Get("Origin"); {
	case isTCP && !local.IP.IsLoopback() && s.options.Token == "":
		return refusal(http.StatusForbidden, "the server has no token, so it answers on loopback addresses alone")
	case !s.isOwnHost(hostname(r.Host)):
		return refusal(http.StatusForbidden, "Host %s is not a name of this server; give it with --host", decode.Quote(r.Host))
	case origin != "" && !s.isOwnOrigin(origin, r.Host):
		return refusal(http.StatusForbidden, "Origin %s is another site", decode.Quote(origin))
	case isEmbeddedElsewhere(r):
		return refusal(http.StatusForbidden, "the request comes from another site")
	}
	return nil
}

func hostname(hostPort string) string {
	return strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), ".")
}

// isOwnHost keeps out a site that has pointed its own name at this server. No site can do that with
// an IP address, and with a token the server may have any, as seen from beyond a container or a router.
func (s *server) isOwnHost(name string) bool {
	if strings.EqualFold(name, "localhost") || s.isListed(name) {
		return true
	}
	address, err := netip.ParseAddr(name)
	return err == nil && (address.IsLoopback() || s.options.Token != "")
}

func (s *server) isListed(name string) bool {
	return slices.ContainsFunc(s.options.Hosts, func(host string) bool { return strings.EqualFold(hostname(host), name) })
}

// isOwnOrigin takes another port for another site. A proxy may have replaced Host, so an origin also
// passes if it is listed, with its port if it has one.
func (s *server) isOwnOrigin(origin, host string) bool {
	_, site, _ := strings.Cut(origin, "://")
	same := func(own string) bool { return site != "" && strings.EqualFold(own, site) }
	return same(host) || slices.ContainsFunc(s.options.Hosts, same)
}

// isEmbeddedElsewhere knows the requests that have no Origin, such as for an image. Another site may
// only link to the page.
func isEmbeddedElsewhere(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && (r.URL.Path != "/" || r.Header.Get("Sec-Fetch-Dest") != "document")
}

// authorise takes as long whatever part of the token is right.
func (s *server) authorise(r *http.Request) error {
	if s.options.Token == "" {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.options.Token))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	return refusal(http.StatusUnauthorized, `the token is missing or wrong; send it as "Authorization: Bearer TOKEN"`)
}
