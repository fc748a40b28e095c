package dotenv

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func env(name string) (string, bool) { return map[string]string{"SET": "outer"}[name], name == "SET" }

func TestRead(t *testing.T) {
	const text = `# a comment

PLAIN=a b  # why
  export SPACED = x
EMPTY=
NOTHING= # yet
HASH=a#b
DOLLAR=pa$SWORD$
PATH_=C:\new\table
DOUBLE="a \"b\"\n#c" # why
SINGLE='${SET} \n'
LINES="one
two"
REFS=${SET}/${SPACED}/${NO:-else}
secret without a name
OPEN='oops
LAST=end`
	want := map[string]string{
		"PLAIN": "a b", "SPACED": "x", "EMPTY": "", "NOTHING": "", "HASH": "a#b", "DOLLAR": "pa$SWORD$", "PATH_": `C:\new\table`,
		"DOUBLE": "a \"b\"\n#c", "SINGLE": `${SET} \n`, "LINES": "one\ntwo", "REFS": "outer/x/else", "LAST": "end",
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		path := filepath.Join(t.TempDir(), ".env")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Read(path, env)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if err == nil || !strings.Contains(err.Error(), ".env:15:") || !strings.Contains(err.Error(), ".env:16:") || strings.Contains(err.Error(), "secret") {
			t.Errorf("error: %v", err)
		}
	}
}

func roundTrip(t *testing.T, value string) {
	t.Helper()
	got, err := parse("", `A="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)+"\"\nB=b", env)
	if !strings.Contains(value, "${") && (err != nil || got["A"] != value || got["B"] != "b") {
		t.Errorf("%q became %q, %v", value, got, err)
	}
}

func TestQuotedValuesSurvive(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("an\\\"'#= \n$é") //nolint:gosec // a repeatable test
	for range 2000 {
		value := make([]rune, random.IntN(8))
		for i := range value {
			value[i] = alphabet[random.IntN(len(alphabet))]
		}
		roundTrip(t, string(value))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("A='b'\nexport C=\"d\\\"\" # e")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parse("", text, env)
		roundTrip(t, text)
	})
}
