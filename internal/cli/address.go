package cli

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/cluster"
)

// addresses holds the addresses of collections that are among the arguments. Cobra and the commands
// get a stand-in for each, which has no credentials, so no message of theirs can show any.
type addresses struct {
	typed     map[string]string // by stand-in
	malformed error             // of the first address that is
}

// addressArgument is an address, even a mistyped one, alone or as the value of a flag.
var addressArgument = regexp.MustCompile(`(?is)^(-[\w-]*?=?)?(\s*(?:nats|tls):/.*)`)

// hide returns args with a stand-in for each address.
func (s *addresses) hide(args []string) []string {
	s.typed = map[string]string{}
	hidden := make([]string, len(args))
	for i, arg := range args {
		hidden[i] = arg
		if match := addressArgument.FindStringSubmatch(arg); match != nil {
			hidden[i] = match[1] + s.standIn(match[2])
		}
	}
	return hidden
}

func (s *addresses) standIn(address string) string {
	shown, err := cluster.Redacted(address)
	if err != nil {
		shown, s.malformed = "nats://…", cmp.Or(s.malformed, err)
	}
	for s.typed[shown] != "" && s.typed[shown] != address {
		shown += "'"
	}
	s.typed[shown] = address
	return shown
}

// reveal returns what was typed for an argument.
func (s *addresses) reveal(arg string) string { return cmp.Or(s.typed[arg], arg) }

// inOperands gives a command its ids as they were typed, since an id may look like an address. It
// refuses a malformed address anywhere else: the shell may have split it at a space in its password,
// whose rest would pass for the next operand.
func (s *addresses) inOperands(command *cobra.Command, args []string) error {
	for i, arg := range args {
		typed, isAddress := s.typed[arg]
		switch {
		case !isAddress:
		case i > 0 && strings.HasSuffix(command.Use, " ID..."):
			args[i] = typed
		default:
			if _, err := cluster.Redacted(typed); err != nil {
				return err
			}
		}
	}
	return nil
}
