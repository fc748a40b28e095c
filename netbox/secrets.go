package netbox

import (
	"net/url"
	"slices"
	"strings"
)

const tokensPath = "users/tokens/" //nolint:gosec // A path, not a credential.

// IsSecret reports whether a field holds a secret in objects read from path.
//
// It goes by name, at any depth, so that it also covers the changelog's copies,
// custom fields and plugins.
func IsSecret(path, field string) bool {
	switch field {
	case "config_context", "local_context_data", "_config_context_data", "action_data",
		"payload_url", "additional_headers", "body_template", "source_url":
		return true
	case "data", "parameters":
		// These names are too common to hide everywhere.
		return slices.ContainsFunc(freeFormPaths, func(p string) bool { return strings.HasPrefix(path, p) })
	}
	previous := ""
	for word := range strings.FieldsFuncSeq(strings.ToLower(field), func(r rune) bool { return r == '_' || r == '-' || r == ' ' }) {
		switch word {
		case "password", "passwords", "passwd", "passphrase", "secret", "secrets", "psk", "token",
			"apikey", "credential", "credentials", "plaintext":
			return true
		case "key":
			if slices.Contains(secretKeyKinds, previous) {
				return true
			}
		case "community":
			if strings.Contains(strings.ToLower(field), "snmp") {
				return true
			}
		}
		previous = word
	}
	return false
}

var (
	freeFormPaths  = []string{"extras/config-contexts/", "core/data-sources/", "core/data-files/", "core/jobs/", "core/object-changes/"}
	secretKeyKinds = []string{"access", "api", "auth", "encryption", "license", "preshared", "private", "shared"}
)

func removeSecrets(path string, v any) {
	switch v := v.(type) {
	case Object:
		for field, value := range v {
			if IsSecret(path, field) {
				delete(v, field)
			} else {
				removeSecrets(path, value)
			}
		}
	case []any:
		for _, item := range v {
			removeSecrets(path, item)
		}
	}
}

// secretParameter returns the first parameter through which a secret could be
// read or guessed, or "".
func secretParameter(path string, query url.Values) string {
	for name, values := range query {
		switch {
		case IsSecret(path, name),
			name == "export", // a template prints what it likes
			name == "q" && (path == "extras/webhooks/" || path == "extras/config-contexts/"): // it searches their secrets
			return name
		case name == "ordering":
			for field := range strings.SplitSeq(strings.Join(values, ","), ",") {
				if IsSecret(path, strings.Trim(field, "- ")) {
					return field
				}
			}
		}
		if field, _, ok := strings.Cut(name, "__"); ok && IsSecret(path, field) {
			return name
		}
	}
	return ""
}
