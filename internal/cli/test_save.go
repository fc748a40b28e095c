package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/atomicfile"
	"github.com/ferrule/ferrule/internal/testcase"
	"github.com/ferrule/ferrule/internal/tui"
)

// saveCommand is the chat's /save. With no file to add to, it shows the case.
func saveCommand(file *agentfile.File) tui.Command {
	save := func(ctx context.Context, c tui.Conversation, name string) (string, error) {
		transcript, err := c.Transcript(ctx)
		if err != nil {
			return "", err
		}
		entry, err := testcase.YAML(name, transcript, file.Secrets())
		if err != nil {
			return "", err
		}
		if file.Path == "" || file.Builtin {
			return "Add this under test_cases in an agent file:\n\n" + entry, nil
		}
		path := cmp.Or(file.TestCasesFile, file.Path)
		if err := appendCase(path, entry); err != nil {
			return "", fmt.Errorf("%s was not changed: %w\nAdd this to it yourself:\n\n%s", path, err, entry)
		}
		return "Added a test case to " + path + ". `ferrule test` runs it.", nil
	}
	return tui.Command{Name: "/save", Args: "[NAME]", Help: "Save this conversation as a test case", Run: save}
}

func appendCase(path, entry string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := testcase.Append(string(old), entry)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(text), 0o644)
}
