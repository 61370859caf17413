// Command flymem stores, searches and recalls vectors. Run "flymem help" for its commands.
package main

import (
	"os"

	"github.com/flymem/flymem/internal/cli"
)

func main() { os.Exit(cli.Main()) }
