// Ferrule runs Claude agents, and answers questions about a NetBox network.
package main

import (
	"os"

	"github.com/ferrule/ferrule/internal/cli"
)

func main() { os.Exit(cli.Main()) }
