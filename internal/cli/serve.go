package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).serveCommand) }

func (a *app) serveCommand() *cobra.Command {
	var (
		how    serving
		metric flymem.Metric
	)
	command := &cobra.Command{
		Use:   "serve STORE",
		Short: "Serve a store over HTTP, with a page to explore it",
		Long: `Answer a JSON API, and show a page, for the folder STORE, which is created if need
be. /openapi.json describes the API. Ctrl-C stops the server, once the requests
under way are answered.

By default only this machine can connect. Any other address needs a token, from
--token-file or from the variable ` + tokenVariable + `. With --read-only, other
commands may write to STORE meanwhile, and the server follows them.`,
		Example: `  flymem serve notes.fly
  flymem serve notes.fly --read-only --listen :3596 --token-file token.txt`,
		Args:        operands,
		Annotations: takesCollections,
		RunE: a.run(func(ctx context.Context, args []string) error {
			memory, err := a.open(ctx, args[0], flymem.Options{Metric: metric, ReadOnly: how.options.ReadOnly})
			if err != nil {
				return err
			}
			return cmp.Or(a.serve(ctx, memory, args[0], how), discard(memory))
		}),
	}
	metricFlag(command, &metric)
	how.flags(command)
	return command
}
