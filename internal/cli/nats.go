package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/nats-io/nats.go"

	"github.com/flymem/flymem/cluster"
)

// credentials are those of an address, even one that has been cleaned as a path.
var credentials = regexp.MustCompile(`(?i)\b((?:nats|tls):/+)\S*@`)

func withoutCredentials(text string) string { return credentials.ReplaceAllString(text, "$1") }

// natsOptions takes credentials and TLS settings from the environment, where no other user sees them.
func natsOptions() (options cluster.Options, err error) {
	add := func(option nats.Option) { options.NATS = append(options.NATS, option) }
	if user := os.Getenv("NATS_USER"); user != "" {
		add(nats.UserInfo(user, os.Getenv("NATS_PASSWORD")))
	}
	if token := os.Getenv("NATS_TOKEN"); token != "" {
		add(nats.Token(token))
	}
	if path := os.Getenv("NATS_CREDS"); path != "" {
		add(nats.UserCredentials(path))
	}
	if path := os.Getenv("NATS_CA"); path != "" {
		add(nats.RootCAs(path))
	}
	if cert := os.Getenv("NATS_CERT"); cert != "" {
		add(nats.ClientCert(cert, os.Getenv("NATS_KEY")))
	}
	if path := os.Getenv("NATS_NKEY"); path != "" {
		option, err := nats.NkeyOptionFromSeed(path)
		if err != nil { // which could quote a seed that was given in place of its file
			return options, errors.New("NATS_NKEY must name a file that holds a user's NKey seed")
		}
		add(option)
	}
	return options, nil
}

func connect(ctx context.Context, address string) (*cluster.Client, error) {
	options, err := natsOptions()
	if err != nil {
		return nil, err
	}
	client, err := cluster.Connect(ctx, address, options)
	if errors.Is(err, cluster.ErrNoCollection) {
		err = fmt.Errorf("%w; flymem cluster create makes one", err)
	}
	return client, err
}
