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

// addressArgument is an address, even a mistyped or quoted one, alone or as the value of a flag.
var addressArgument = regexp.MustCompile(`(?is)^(-[\w-]*?=?)?([\s"']*(?:nats|tls):/.*)`)

// hide returns args with a stand-in for each address.
func (s *addresses) hide(args []string) []string {
	s.typed = map[string]string{}
	hidden := make([]string, len(args))
	for i, arg := range args {
		hidden[i] = arg
		match := addressArgument.FindStringSubmatch(arg)
		if match == nil {
			continue
		}
		flag, address := match[1], match[2]
		isFilter := flag == "--where=" || i > 0 && args[i-1] == "--where" // which may start with a quoted address
		if !isFilter || cluster.IsAddress(address) {
			hidden[i] = flag + s.standIn(address)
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

// reveal returns what was typed for an argument. It is for connecting, and for ids, which may look
// like addresses.
func (s *addresses) reveal(arg string) string { return cmp.Or(s.typed[arg], arg) }

// check refuses a malformed address among the operands that are not ids. The shell may have split it
// at a space in its password, whose rest would pass for the next operand.
func (s *addresses) check(command *cobra.Command, args []string) error {
	if strings.HasSuffix(command.Use, " STORE ID...") {
		args = args[:1]
	}
	for _, arg := range args {
		if typed, isAddress := s.typed[arg]; isAddress {
			if _, err := cluster.Redacted(typed); err != nil {
				return err
			}
		}
	}
	return nil
}
