package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/internal/kernel"
)

func init() { register((*app).versionCommand) }

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version and the CPU tier in use",
		Long: `Show the version and the CPU tier in use. flymem picks the best tier that the CPU
has; FLYMEM_CPU=generic, neon, avx2 or avx512 caps it.`,
		Example: "  FLYMEM_CPU=avx2 flymem version",
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, _ []string) error { return a.version(ctx) }),
	}
}

func (a *app) version(ctx context.Context) error {
	tier, err := kernel.Active()
	if err != nil {
		return err
	}
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	return a.writeSummary(ctx,
		field{"version", version},
		field{"go", runtime.Version()},
		field{"platform", runtime.GOOS + "/" + runtime.GOARCH},
		field{"cpu", tier.String()},
	)
}
