package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/cluster"
	"github.com/flymem/flymem/internal/progress"
)

func init() { register((*app).clusterCommand) }

func (a *app) clusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cluster",
		Short: "Spread a memory over several machines, on NATS JetStream",
		Long: `A collection is a memory in shards, whose logs NATS keeps and whose records
workers hold. Its ADDRESS is nats://HOST:PORT/NAME, with commas between several
HOST:PORT, or tls://... to insist on TLS. It can be the STORE of add, search,
recall, get, delete, info, export and serve.

Credentials come from NATS_USER and NATS_PASSWORD, NATS_TOKEN, or the files that
NATS_CREDS or NATS_NKEY name. NATS_CA, NATS_CERT and NATS_KEY name PEM files.`,
		Example: `  flymem cluster create nats://127.0.0.1:4301/notes --shards 2
  flymem cluster worker nats://127.0.0.1:4301/notes notes-0 --shard 0`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.createCommand(), a.workerCommand(), a.statusCommand(), a.snapshotCommand())
	return command
}

func (a *app) createCommand() *cobra.Command {
	spec := cluster.Spec{Shards: 1, Replicas: cluster.DefaultReplicas}
	command := &cobra.Command{
		Use:   "create ADDRESS",
		Short: "Make an empty collection",
		Long: `Make an empty collection. Its number of shards is fixed: to change it, export the
records and add them to a new one. A NATS server that is seen to lack
"sync_interval: always" is refused.`,
		Example: "  flymem cluster create nats://127.0.0.1:4301/notes --shards 4 --metric cosine",
		Args:    operands,
		RunE: a.run(func(ctx context.Context, args []string) error {
			options, err := natsOptions()
			if err == nil {
				err = cluster.Create(ctx, a.addresses.reveal(args[0]), spec, options)
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.writeSummary(ctx, field{"shards", spec.Shards}, field{"replicas", spec.Replicas})
			}
			return a.write(ctx, fmt.Appendf(nil, "created %s, with %s\n", counted(spec.Shards, "shard"), counted(spec.Replicas, "replica")))
		}),
	}
	command.Flags().Var(checked(&spec.Shards, parseCount), "shards", "divide the records among `N` shards")
	command.Flags().Var(checked(&spec.Replicas, parseCount), "replicas", "keep each log on `N` NATS servers")
	metricFlag(command, &spec.Metric)
	return command
}

func (a *app) workerCommand() *cobra.Command {
	var shard uint16
	command := &cobra.Command{
		Use:   "worker ADDRESS DIR",
		Short: "Hold one shard, and answer for it",
		Long: `Keep a copy of one shard in the folder DIR, and answer for it until Ctrl-C. A new
worker restores the latest snapshot and catches up with the log first. It waits
out any outage of NATS. Run two or more for each shard, each with its own DIR.`,
		Example: "  flymem cluster worker nats://127.0.0.1:4301/notes notes-0 --shard 0",
		Args:    operands,
		RunE: a.run(func(ctx context.Context, args []string) error {
			options, err := natsOptions()
			if err != nil {
				return err
			}
			quiet := progress.With(ctx, func(string, int, int) {})
			logger := slog.New(slog.NewTextHandler(a.stderr, nil))
			return cluster.Work(quiet, a.addresses.reveal(args[0]), int(shard), args[1], cluster.WorkerOptions{Options: options, Threads: a.threads, Logger: logger})
		}),
	}
	command.Flags().Uint16Var(&shard, "shard", 0, "hold the shard numbered `N`, from 0")
	_ = command.MarkFlagRequired("shard") // fails only for a flag that is not there
	return command
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status ADDRESS",
		Short: "Show how each shard is doing",
		Long: `Show for each shard its records, how many entries of the log a worker has yet to
apply, the entries and bytes in the log, the last entry that a snapshot covers,
the NATS server that leads the log, and its replicas that are up to date. Under
sync, "always" means that all of them were seen to acknowledge only what is on
disk. The command fails if any shard has no worker, or could lose writes.`,
		Example: "  flymem cluster status nats://127.0.0.1:4301/notes",
		Args:    operands,
		RunE: a.run(func(ctx context.Context, args []string) error {
			client, err := a.connect(ctx, args[0], nil)
			if err != nil {
				return err
			}
			shards, err := client.Status(ctx)
			if err = cmp.Or(err, client.Close()); err != nil {
				return err
			}
			rows := make([][]field, len(shards))
			for i, s := range shards {
				rows[i], err = statusFields(i, s), cmp.Or(err, s.Err)
			}
			return cmp.Or(a.writeRows(ctx, rows), err)
		}),
	}
}

func statusFields(shard int, s cluster.ShardStatus) []field {
	var count, behind any
	if s.Served {
		count, behind = s.Count, max(s.Last, s.Applied)-s.Applied
	}
	sync := "unknown"
	if s.Durable {
		sync = "always"
	} else if errors.Is(s.Err, cluster.ErrNotDurable) {
		sync = "never"
	}
	return []field{
		{"shard", shard}, {"count", count}, {"behind", behind}, {"entries", s.Entries}, {"bytes", s.Bytes}, {"snapshot", s.Snapshot.Entry},
		{"leader", s.Leader}, {"replicas", strconv.Itoa(s.Current) + "/" + strconv.Itoa(s.Replicas)}, {"sync", sync},
	}
}

func (a *app) snapshotCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "snapshot ADDRESS",
		Short: "Store a copy of each shard in NATS, and trim its log",
		Long: `Have a worker of each shard store a copy of it in NATS, read that back and check
it, and only then trim the log behind it. Reads and writes go on meanwhile. Nothing
else trims a log, so run this from time to time.`,
		Example: "  flymem cluster snapshot nats://127.0.0.1:4301/notes",
		Args:    operands,
		RunE: a.run(func(ctx context.Context, args []string) error {
			client, err := a.connect(ctx, args[0], nil)
			if err != nil {
				return err
			}
			snapshots, err := client.Snapshot(ctx)
			if err = cmp.Or(err, client.Close()); err != nil {
				return err
			}
			rows := make([][]field, len(snapshots))
			for i, s := range snapshots {
				rows[i] = []field{{"shard", i}, {"entry", s.Entry}, {"bytes", s.Bytes}}
			}
			return a.writeRows(ctx, rows)
		}),
	}
}

// writeRows writes rows that all have the same fields, as a table or as JSON Lines.
func (a *app) writeRows(ctx context.Context, rows [][]field) error {
	var header []string
	for _, f := range rows[0] {
		header = append(header, f.name)
	}
	t := newTable(header...)
	var lines []byte
	for _, row := range rows {
		lines = append(appendObject(lines, row), '\n')
		for _, f := range row {
			t.addText(fmt.Sprint(cmp.Or(f.value, "-")))
		}
	}
	if !a.json {
		lines = t.flush(nil)
	}
	return a.write(ctx, lines)
}
