package cluster

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// address is where a collection is.
type address struct {
	servers string // URLs with their credentials, between commas
	name    string
	shown   string // all of it but the credentials
}

// IsAddress reports whether text is meant as the address of a collection, and not as a path.
func IsAddress(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && (strings.EqualFold(scheme, "nats") || strings.EqualFold(scheme, "tls"))
}

// Redacted returns an address without its credentials, to show or to log. It fails for a malformed one.
func Redacted(text string) (string, error) {
	a, err := parseAddress(text)
	return a.shown, err
}

// parseAddress never quotes text in an error, as any part of a malformed one may be a password.
func parseAddress(text string) (address, error) {
	malformed := errors.New("a collection's address is nats://HOST:PORT/NAME, with commas between several HOST:PORT")
	if !IsAddress(text) {
		return address{}, malformed
	}
	scheme, rest, _ := strings.Cut(text, "://")
	scheme = strings.ToLower(scheme) + "://"
	// NATS's own tools list servers as whole URLs, each with the same credentials.
	first, _, _ := strings.Cut(rest, ","+scheme)
	rest = strings.ReplaceAll(rest, ","+scheme+first[:strings.LastIndex(first, "@")+1], ",")
	credentials := rest[:strings.LastIndex(rest, "@")+1]
	hosts, name, _ := strings.Cut(strings.TrimSuffix(rest[len(credentials):], "/"), "/")
	if name == "" {
		return address{}, malformed
	}
	if !validName.MatchString(name) {
		return address{}, errors.New("a collection's name has 1 to 64 letters, digits, dashes and underscores")
	}
	var servers []string
	for host := range strings.SplitSeq(hosts, ",") {
		u, err := url.Parse(scheme + host)
		if err != nil || u.Hostname() == "" || u.Host != host {
			return address{}, malformed
		}
		if credentials != "" {
			if u.User, err = parseCredentials(strings.TrimSuffix(credentials, "@")); err != nil {
				return address{}, err
			}
		}
		servers = append(servers, strings.ReplaceAll(u.String(), ",", "%2C"))
	}
	return address{strings.Join(servers, ","), name, fmt.Sprintf("%s%s/%s", scheme, hosts, name)}, nil
}

// parseCredentials reads USER:PASSWORD, or a token.
func parseCredentials(text string) (*url.Userinfo, error) {
	user, password, paired := strings.Cut(text, ":")
	user, badUser := url.PathUnescape(user)
	password, badPassword := url.PathUnescape(password)
	switch {
	case badUser != nil || badPassword != nil:
		return nil, errors.New("a % in an address's credentials must be written %25")
	case paired:
		return url.UserPassword(user, password), nil
	}
	return url.User(user), nil
}
