package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

// whereFlags gives command --where and --param. They must pass CheckWhere before they are used,
// so that a mistyped field is an error.
func whereFlags(command *cobra.Command, where *string, params *map[string]any) {
	parse := func(text string) (string, error) {
		if strings.TrimSpace(text) == "" {
			return "", errors.New("the filter is empty")
		}
		if *where != "" {
			return "", errors.New("give one filter, and join its parts with and")
		}
		return text, nil
	}
	command.Flags().Var(checked(where, parse), "where", "only records whose metadata satisfy `EXPR`, as in 'year > 2020'")
	command.Flags().Func("param", "give the text for a $NAME in --where, as `NAME=VALUE`", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("must be NAME=VALUE")
		}
		if _, twice := (*params)[name]; twice {
			return fmt.Errorf("%s has a value already", name)
		}
		if *params == nil {
			*params = map[string]any{}
		}
		(*params)[name] = value
		return nil
	})
}

// readingWhere is reading, for a command that has whereFlags.
func (a *app) readingWhere(ctx context.Context, dir, where string, params map[string]any, use func(backend) error) error {
	return a.reading(ctx, dir, func(memory backend) error {
		if err := memory.CheckWhere(ctx, where, params); err != nil {
			return err
		}
		return use(memory)
	})
}

// narrowingFlags gives a command that has searchFlags the flags that leave records out.
func narrowingFlags(command *cobra.Command, options *flymem.SearchOptions) {
	whereFlags(command, &options.Where, &options.Params)
	command.Flags().Func("within", "only records within this `DISTANCE`, and all of them unless -k is given", func(text string) error {
		within, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(within) {
			return errors.New("must be a number, such as 0.5")
		}
		options.Within = &within
		if !command.Flags().Changed("k") {
			options.K = 0
		}
		return nil
	})
}
