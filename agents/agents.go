// Package agents holds the built-in agents, which are ordinary agent files.
package agents

import "embed"

// Files holds a folder for each agent, with its agent.yaml and the files that it names.
//
//go:embed */*
var Files embed.FS
