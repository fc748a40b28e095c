package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/atomicfile"
	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/proc"
	"github.com/ferrule/ferrule/internal/redact"
)

const runVersion = 1

// ErrNotARun is returned for a file that Ferrule did not save, such as one of HoloDeck's runs.
var ErrNotARun = errors.New("not a test run that Ferrule saved")

// A Run is a report as it is stored, with what is needed to tell what was tested.
type Run struct {
	Version  int      `json:"version"`
	Report   *Report  `json:"report"`
	Metadata Metadata `json:"metadata"`
}

// Metadata identifies what a run tested.
type Metadata struct {
	Prompt Prompt          `json:"prompt_version"`
	Commit string          `json:"git_commit,omitempty"`
	Args   []string        `json:"cli_args"`
	Config json.RawMessage `json:"agent_config,omitempty"` // the agent file, without secrets
}

// A Prompt labels a version of the instructions.
type Prompt struct {
	Version     string   `json:"version"`
	Author      string   `json:"author,omitempty"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	File        string   `json:"file_path,omitempty"`
	Hash        string   `json:"body_hash"`
}

// A Store is the folder that holds one agent's runs, each in a file named by its time.
type Store string

// StoreOf returns results/NAME beside an agent's file.
func StoreOf(file *agentfile.File) Store {
	words := strings.FieldsFunc(strings.ToLower(file.Name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return Store(filepath.Join(file.Dir, "results", cmp.Or(strings.Join(words, "-"), "agent")))
}

// Save stores a report of the file's agent, made by a command with the given arguments. It returns the path.
func (s Store) Save(ctx context.Context, file *agentfile.File, report *Report, args []string) (string, error) {
	in := file.Instructions
	data, err := json.Marshal(Run{runVersion, report, Metadata{
		Prompt: Prompt{in.Front.Version, in.Front.Author, in.Front.Description, in.Front.Tags, in.File, in.Hash},
		Commit: gitCommit(ctx, file.Dir), Args: args, Config: file.Redacted(),
	}})
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(string(s), 0o750); err != nil {
		return "", err
	}
	path := filepath.Join(string(s), report.Time.UTC().Format("2006-01-02T15-04-05.000000Z")+".json")
	return path, atomicfile.Write(path, redact.New(file.Secrets()...).JSON(data), 0o644)
}

// gitCommit returns the commit that is checked out, or "" outside a repository.
func gitCommit(ctx context.Context, dir string) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	cmd := proc.Command(ctx, "git", "rev-parse", "--verify", "-q", "HEAD")
	cmd.Dir, cmd.Env = dir, childenv.Environ()
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

// IDs returns the names of the stored runs, oldest first.
func (s Store) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Read returns the run with one of the store's IDs.
func (s Store) Read(id string) (*Run, error) {
	if !filepath.IsLocal(id) || id != filepath.Base(id) {
		return nil, fs.ErrNotExist
	}
	return ReadRun(filepath.Join(string(s), id+".json"))
}

// Find returns the run that a person means: a file, the start of an ID, or "latest".
func (s Store) Find(name string) (*Run, error) {
	if _, err := os.Stat(name); err == nil {
		return ReadRun(name)
	}
	ids, err := s.IDs()
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(ids) {
		if name == "latest" || strings.HasPrefix(id+".json", name) {
			if run, err := s.Read(id); !errors.Is(err, ErrNotARun) {
				return run, err
			}
		}
	}
	return nil, fmt.Errorf("%q is neither a file nor a run in %s", name, s)
}

// ReadRun reads a stored run, or one report in JSON.
func ReadRun(path string) (*Run, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	run := new(Run)
	err = json.Unmarshal(data, run)
	if run.Version > runVersion {
		return nil, fmt.Errorf("%s was saved by a newer Ferrule: upgrade to read it", path)
	}
	if err == nil && run.Report == nil {
		err = json.Unmarshal(data, &run.Report)
	}
	if err != nil || run.Report == nil || run.Report.Repeat == 0 || slices.Contains(run.Report.Cases, nil) {
		return nil, fmt.Errorf("%s: %w", path, ErrNotARun)
	}
	return run, nil
}
