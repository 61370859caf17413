package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/internal/demo"
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/result"
)

const sheetName = "demo.png"

func init() { register((*app).demoCommand) }

func (a *app) demoCommand() *cobra.Command {
	var (
		dir   string
		serve bool
		how   serving
	)
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch recall and search at work on glyphs",
		Long: `Store a few thousand glyphs of the Go fonts in memory, damage some and recall
them, then search for the glyphs nearest to one. Nothing is downloaded.

With --serve, try it yourself on a page in your browser.`,
		Example: `  flymem demo
  flymem demo --out pictures
  flymem demo --serve`,
		Args: cobra.MatchAll(operands, func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("listen") && !serve {
				return errors.New("--listen needs --serve")
			}
			return nil
		}),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			if serve {
				return a.serveDemo(ctx, how)
			}
			return a.demo(ctx, dir)
		}),
	}
	command.Flags().StringVar(&dir, "out", "", "also draw a larger sheet, as "+sheetName+" in `DIR`")
	command.Flags().BoolVar(&serve, "serve", false, "serve the glyphs, as flymem serve does a store")
	how.listenFlag(command)
	command.MarkFlagsMutuallyExclusive("out", "serve")
	return command
}

func (a *app) serveDemo(ctx context.Context, how serving) error {
	memory, err := demo.Memory(ctx, a.threads)
	if err != nil {
		return err
	}
	return cmp.Or(a.serve(ctx, memory, "the glyphs", how), memory.Close())
}

func (a *app) demo(ctx context.Context, dir string) error {
	show, err := demo.Run(ctx, a.threads)
	if err != nil {
		return err
	}
	sheet := filepath.Join(dir, sheetName)
	if dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		if err := format.Save(sheet, show.WritePNG); err != nil {
			return err
		}
	}
	if a.json {
		return a.write(ctx, appendShow(nil, show))
	}
	text := show.AppendText(nil, hasShades(a.stdout))
	if dir != "" {
		text = fmt.Appendf(text, "A larger sheet is in %s\n", appendVisible(nil, sheet))
	}
	return a.write(ctx, text)
}

// appendShow appends the lines that recall and search would write.
func appendShow(b []byte, show *demo.Show) []byte {
	for _, trial := range show.Trials {
		b = append(result.Answer(b, trial.Name(), trial.Answer), '\n')
	}
	return append(result.Hits(b, show.Query.ID, show.Hits), '\n')
}

// hasShades reports whether w is a terminal that declares at least 256 colours, and may use them.
func hasShades(w io.Writer) bool {
	declared := strings.Contains(os.Getenv("TERM"), "256color") || os.Getenv("COLORTERM") != ""
	return declared && isTerminal(w) && os.Getenv("NO_COLOR") == ""
}
