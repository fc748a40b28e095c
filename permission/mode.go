package permission

import (
	"fmt"
	"strings"
)

// A Mode says what happens to a call that no rule decides. The empty Mode is [Default].
type Mode string

// The modes, spelt as in the Claude Agent SDK. Deny rules hold in all of them.
const (
	Default     Mode = "default"           // ask, except to read in the working directories
	AcceptEdits Mode = "acceptEdits"       // also change files there without asking
	DontAsk     Mode = "dontAsk"           // deny whatever would ask
	Plan        Mode = "plan"              // deny whatever is not read-only, even if a rule allows it
	Bypass      Mode = "bypassPermissions" // allow whatever no deny or ask rule stops
)

// ParseMode reads a mode in any letter case, with or without "_" or "-" between
// its words. It also takes "manual", "acceptAll" and "yesAlways".
func ParseMode(text string) (Mode, error) {
	switch strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(strings.TrimSpace(text))) {
	case "", "default", "manual":
		return Default, nil
	case "acceptedits":
		return AcceptEdits, nil
	case "dontask":
		return DontAsk, nil
	case "plan":
		return Plan, nil
	case "bypasspermissions", "bypass", "acceptall", "yesalways":
		return Bypass, nil
	}
	return "", fmt.Errorf("unknown permission mode %q: use default, acceptEdits, dontAsk, plan or bypassPermissions", text)
}
