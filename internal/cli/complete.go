package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A command's Use line says what its operands are.
var (
	fileOperands   = []string{"FILE", "QUERIES", "CUES", "TAGS", "TRAIN", "TEST", "PATTERNS", "TABLE"} // of vectors
	folderOperands = []string{"STORE", "DEST", "DIR"}
)

// equip gives command and those below it their input flags and shell completion.
func (a *app) equip(command *cobra.Command) {
	for _, below := range command.Commands() {
		a.equip(below)
	}
	names := strings.Fields(strings.ReplaceAll(command.Use, "...", ""))[1:]
	if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(fileOperands, name) }) {
		a.inputFlags(command)
	}
	if command.ValidArgsFunction == nil && command.ValidArgs == nil && !command.HasSubCommands() {
		command.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) >= len(names) && !strings.HasSuffix(command.Use, "...") {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, pathsFor(names[min(len(args), len(names)-1)])
		}
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal != "" { // it takes no value
			return
		}
		var values []string
		if c, ok := flag.Value.(choiceFlag); ok {
			values = c.values
		}
		name, _ := pflag.UnquoteUsage(flag)
		_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, pathsFor(name))) // unless it has its own
	})
}

// pathsFor says which paths a shell should offer for the operand or flag value that help calls name.
func pathsFor(name string) cobra.ShellCompDirective {
	switch {
	case slices.Contains(folderOperands, name):
		return cobra.ShellCompDirectiveFilterDirs
	case slices.Contains(fileOperands, name) || name == "NET" || name == "PATH":
		return cobra.ShellCompDirectiveDefault
	}
	return cobra.ShellCompDirectiveNoFileComp
}
