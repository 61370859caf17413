package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// whereFlags gives command --where and --param. The command must pass them to CheckWhere before
// it uses them, so that a mistyped field is an error.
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
	command.Flags().Func("param", "make $NAME in --where the text VALUE: `NAME=VALUE`", func(text string) error {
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
