package cli

import (
	"os"
	"path/filepath"

	"github.com/ferrule/ferrule/internal/dotenv"
)

// dotenvState remembers what .env files have put in the environment.
type dotenvState struct {
	read map[string]bool // by path
	weak map[string]bool // each variable set: true if from the user's own .env, which an agent's replaces
}

// userConfigDirs are where the user's config.yaml and .env may be.
func (a *app) userConfigDirs() []string {
	var dirs []string
	if dir, err := a.configDir(); err == nil {
		dirs = append(dirs, dir)
	}
	if home, err := os.UserHomeDir(); err == nil && a.getenv("FERRULE_HOME") == "" {
		dirs = append(dirs, filepath.Join(home, ".holodeck"))
	}
	return dirs
}

// readDotenvs reads the .env of the current folder, then the user's.
func (a *app) readDotenvs() {
	a.readDotenv(".", false)
	a.readUserDotenvs()
}

func (a *app) readUserDotenvs() {
	for _, dir := range a.userConfigDirs() {
		a.readDotenv(dir, true)
	}
}

// readDotenv sets the variables in a folder's .env that have no value yet.
func (a *app) readDotenv(dir string, weak bool) {
	path, _ := filepath.Abs(filepath.Join(dir, ".env"))                                // on failure there is no such file
	if info, err := os.Stat(path); err != nil || info.IsDir() || a.dotenv.read[path] { // a folder is a Python environment
		return
	}
	if a.dotenv.read == nil {
		a.dotenv = dotenvState{read: map[string]bool{}, weak: map[string]bool{}}
	}
	a.dotenv.read[path] = true
	vars, err := dotenv.Read(path, os.LookupEnv)
	if err != nil {
		a.notef("warning: %v", err)
	}
	for name, value := range vars {
		if a.getenv(name) == "" || a.dotenv.weak[name] && !weak && value != "" {
			a.dotenv.weak[name] = weak
			_ = os.Setenv(name, value) // the name is well formed
		}
	}
}

// distrustDotenv is for an agent that works in other people's checkouts, whose
// .env could send the person's key elsewhere or make git run a program. It
// keeps only the key and address of a provider that has no other credentials.
func (a *app) distrustDotenv() {
	offered := map[string]string{}
	for name, weak := range a.dotenv.weak {
		if !weak {
			offered[name] = a.getenv(name)
		}
		_ = os.Unsetenv(name) // the name is well formed
	}
	a.dotenv = dotenvState{}
	a.readUserDotenvs() // again, because the folder's file may have said where they are
	for _, provider := range []string{"ANTHROPIC_", "OPENAI_", "AZURE_OPENAI_"} {
		trusted := a.getenv(provider+"API_KEY")+a.getenv(provider+"AUTH_TOKEN") == ""
		for _, suffix := range []string{"API_KEY", "AUTH_TOKEN", "BASE_URL", "ENDPOINT"} {
			name := provider + suffix
			if offered[name] == "" || a.getenv(name) != "" {
				continue
			}
			if trusted {
				_ = os.Setenv(name, offered[name])
			} else {
				a.notef("warning: %s in this folder's .env is not used with your own key; export it if you mean it", name)
			}
		}
	}
}
