package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flymem/flymem"
)

// operands requires the arguments that a command's Use line names. A last name that ends in "..."
// stands for one or more.
func operands(command *cobra.Command, args []string) error {
	names := strings.Fields(command.Use)[1:]
	switch {
	case len(args) < len(names):
		return fmt.Errorf("%s needs %s", command.Name(), strings.Join(names, " "))
	case len(args) > len(names) && !strings.HasSuffix(command.Use, "..."):
		return fmt.Errorf("unexpected argument %q", args[len(names)])
	}
	return nil
}

// checkedFlag is a flag whose parser may refuse a value, which makes that an error of usage.
type checkedFlag[T comparable] struct {
	value *T
	parse func(string) (T, error)
}

func checked[T comparable](value *T, parse func(string) (T, error)) checkedFlag[T] {
	return checkedFlag[T]{value, parse}
}

func (f checkedFlag[T]) Set(text string) (err error) {
	*f.value, err = f.parse(text)
	return err
}

// String is empty for the zero value, so that help does not show it as a default.
func (f checkedFlag[T]) String() string {
	if zero := new(T); *f.value == *zero {
		return ""
	}
	return fmt.Sprint(*f.value)
}

func (f checkedFlag[T]) Type() string { return fmt.Sprintf("%T", *f.value) }

// choiceFlag is a flag with a few values, which a shell can complete.
type choiceFlag struct {
	pflag.Value
	values []string
}

// choice takes one of values, in either case.
func choice(value *string, values ...string) choiceFlag {
	return choiceFlag{checked(value, func(text string) (string, error) {
		if i := slices.IndexFunc(values, func(v string) bool { return strings.EqualFold(v, text) }); i >= 0 {
			return values[i], nil
		}
		return "", fmt.Errorf("must be one of %s", strings.Join(values, ", "))
	}), values}
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("must be a whole number, 1 or more")
	}
	return n, nil
}

func parseShare(text string) (float64, error) {
	if share, err := strconv.ParseFloat(text, 64); err == nil && share > 0 && share <= 1 {
		return share, nil
	}
	return 0, errors.New("must be above 0 and at most 1, such as 0.95")
}

// searchFlags gives command the flags that say what a search must find.
func searchFlags(command *cobra.Command, options *flymem.SearchOptions) {
	options.K, options.Accuracy = flymem.DefaultK, flymem.DefaultAccuracy
	command.Flags().VarP(checked(&options.K, parseCount), "k", "k", "find the `N` nearest records")
	command.Flags().Var(checked(&options.Accuracy, parseShare), "accuracy", "the `SHARE` of the true nearest to find")
}

func exactFlag(command *cobra.Command, exact *bool) {
	command.Flags().BoolVar(exact, "exact", false, "compare with every record instead of using the index")
}

func metricFlag(command *cobra.Command, metric *flymem.Metric) {
	command.Flags().Var(choiceFlag{checked(metric, flymem.ParseMetric), []string{"l2", "cosine", "dot"}}, "metric", "a new store's `METRIC`: l2 (default), cosine or dot")
}
