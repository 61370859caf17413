package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/flymem/flymem/cluster"
	"github.com/flymem/flymem/internal/input"
)

// natsOptions takes credentials and TLS settings from the environment, where no other user sees them.
func natsOptions() (options cluster.Options, err error) {
	// The NATS client quotes a path that it cannot open, which may be a secret given in place of its file.
	for _, name := range []string{"NATS_CREDS", "NATS_NKEY", "NATS_CA", "NATS_CERT", "NATS_KEY"} {
		if path := os.Getenv(name); path != "" {
			if _, err := os.Stat(path); err != nil {
				return options, fmt.Errorf("%s must be the path of a file: %w", name, input.WithoutPath(err))
			}
		}
	}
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
		if err != nil {
			return options, errors.New("NATS_NKEY must name a file that holds a user's NKey seed")
		}
		add(option)
	}
	return options, nil
}

// partialFlag gives command --partial.
func (a *app) partialFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.partial, "partial", false, "search a collection without the shards that are out of reach, and name them")
}

// warnOfMissingShards returns a cluster.Options.Partial that names each shard once.
func (a *app) warnOfMissingShards() func(*cluster.ShardError) {
	var mu sync.Mutex
	named := map[int]bool{}
	return func(missing *cluster.ShardError) {
		mu.Lock()
		defer mu.Unlock()
		if !named[missing.Shard] {
			named[missing.Shard] = true
			a.complain("the answers leave out " + missing.Error())
		}
	}
}

// connect takes a cluster.Options.Partial, which may be nil.
func (a *app) connect(ctx context.Context, address string, partial func(*cluster.ShardError)) (*cluster.Client, error) {
	options, err := natsOptions()
	if err != nil {
		return nil, err
	}
	options.Partial = partial
	client, err := cluster.Connect(ctx, a.addresses.reveal(address), options)
	if errors.Is(err, cluster.ErrNoCollection) {
		err = fmt.Errorf("%w; flymem cluster create makes one", err)
	}
	return client, err
}
