package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/cluster"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/pictures"
	"github.com/flymem/flymem/server"
)

// backend is what STORE names: a *flymem.Memory for a folder, or a *cluster.Client for an address.
type backend interface {
	server.Memory
	Records(ctx context.Context, options flymem.RecordsOptions) iter.Seq2[flymem.Record, error]
	CheckWhere(ctx context.Context, where string, params map[string]any) error
	DeleteWhere(ctx context.Context, where string, params map[string]any) (int, error)
	RecallPictures(ctx context.Context, cues [][]float32, options flymem.RecallOptions) ([]flymem.Answer, error)
	Close() error
}

// anyBatch is the batch of either kind of backend.
type anyBatch interface {
	pictures.Batch
	Standardise(sample [][]float32) error
}

// batching gives the two kinds of backend one Begin.
type batching struct{ backend }

func (b batching) Begin(ctx context.Context) (anyBatch, error) {
	if client, ok := b.backend.(*cluster.Client); ok {
		return client.Begin(ctx)
	}
	return b.backend.(*flymem.Memory).Begin(ctx)
}

// open opens a folder's store, which it may create, or connects to a collection.
func (a *app) open(ctx context.Context, name string, options flymem.Options) (backend, error) {
	if !cluster.IsAddress(name) {
		return a.openFolder(name, options)
	}
	var partial func(*cluster.ShardError)
	if a.partial {
		partial = a.warnOfMissingShards()
	}
	client, err := a.connect(ctx, name, partial)
	if err != nil || options.Metric == "" {
		return client, err
	}
	info, err := client.Info()
	if err == nil && info.Metric != options.Metric {
		err = fmt.Errorf("%s: the collection's metric is %s, not %s", name, info.Metric, options.Metric)
	}
	if err != nil {
		return nil, cmp.Or(err, client.Close())
	}
	return client, nil
}

func (a *app) openFolder(dir string, options flymem.Options) (*flymem.Memory, error) {
	options.Threads = a.threads
	if !a.noSearch {
		return flymem.Open(dir, options)
	}
	memory, err := seam.OpenUnindexed(dir, options)
	return memory.(*flymem.Memory), err
}

// stat describes a backend without loading any index.
func (a *app) stat(ctx context.Context, name string) (flymem.Info, error) {
	if !cluster.IsAddress(name) {
		return flymem.Stat(name)
	}
	client, err := a.connect(ctx, name, nil)
	if err != nil {
		return flymem.Info{}, err
	}
	info, err := client.Info()
	return info, cmp.Or(err, client.Close())
}

// discard closes a backend, and removes a store that open created and that has stayed empty.
func discard(memory backend) error {
	if local, ok := memory.(*flymem.Memory); ok {
		return local.Discard()
	}
	return memory.Close()
}

// takesCollections is the annotation of a command whose STORE may be a collection.
var takesCollections = map[string]string{"store": "folder or collection"}

// checkFolders refuses an address where a command needs a folder.
func checkFolders(command *cobra.Command, args []string) error {
	names := strings.Fields(command.Use)[1:]
	for i, name := range names[:min(len(names), len(args))] {
		needsFolder := name == "DEST" || name == "DIR" || name == "STORE" && command.Annotations["store"] == ""
		if needsFolder && cluster.IsAddress(args[i]) {
			return fmt.Errorf("%s needs a folder as %s, not a collection", command.Name(), name)
		}
	}
	return nil
}

// inFolder adapts the body of a command that checkFolders keeps from collections.
func inFolder(use func(*flymem.Memory) error) func(backend) error {
	return func(memory backend) error { return use(memory.(*flymem.Memory)) }
}
