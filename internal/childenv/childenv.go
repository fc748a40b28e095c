// Package childenv builds the environment of a child process, without credentials.
package childenv

import (
	"net/url"
	"os"
	"slices"
	"strings"
)

// Environ returns this process's environment without the variables that hold
// credentials, followed by extra. Entries of extra have the form "NAME=value",
// are passed as they are, and win over inherited ones in an [os/exec.Cmd].
func Environ(extra ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return Secret(name, value)
	}), extra...)
}

// Secret reports whether a variable, header or key looks as if it holds a credential.
func Secret(name, value string) bool {
	return secretName(strings.ToUpper(name)) || secretValue(value)
}

func secretName(name string) bool {
	if strings.HasPrefix(name, "ANTHROPIC_") {
		return true
	}
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") || name == "PWD" { // git refuses to start with one of its numbered keys missing
		return false
	}
	for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c < 'A' || c > 'Z' }) {
		switch part {
		case "KEY", "KEYS", "PASS", "PW", "PWD", "PAT", "AUTH", "DSN", "JWT", "BEARER", "COOKIE", "HEADERS", "WEBHOOK":
			return true
		}
		for _, suffix := range []string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "ACCESSKEY", "PRIVATEKEY", "CREDENTIAL", "CREDENTIALS", "AUTHORIZATION"} {
			if strings.HasSuffix(part, suffix) {
				return true
			}
		}
	}
	return false
}

// secretValue recognises a private key, and a password in a URL or a connection string.
func secretValue(value string) bool {
	if u, err := url.Parse(value); err == nil {
		if _, ok := u.User.Password(); ok {
			return true
		}
	}
	lower := strings.ToLower(value)
	return slices.ContainsFunc([]string{"private key-----", "password=", "accountkey=", "sk-ant-"}, func(mark string) bool {
		return strings.Contains(lower, mark)
	})
}
