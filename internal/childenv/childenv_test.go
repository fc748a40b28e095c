package childenv

import (
	"slices"
	"strings"
	"testing"
)

func TestEnviron(t *testing.T) {
	for entry, kept := range map[string]bool{
		"ANTHROPIC_BASE_URL=x": false, "OPENAI_API_KEY=x": false, "NETBOX_TOKEN=x": false,
		"AWS_SECRET_ACCESS_KEY=x": false, "AWS_ACCESS_KEY_ID=x": false, "PGPASSWORD=x": false,
		"npm_config__authToken=x": false, "SSH_AUTH_SOCK=x": false, "MYSQL_PWD=x": false, "DB_PW=x": false,
		"GOOGLE_APPLICATION_CREDENTIALS=x": false, "OTEL_EXPORTER_OTLP_HEADERS=x": false,
		"DATABASE_URL=postgres://app:dummy@db/app": false, "DB=host=db password=dummy": false,
		"NETBOX_URL=https://netbox.example": true, "GIT_AUTHOR_NAME=x": true, "KEYBOARD=us": true,
		"TOKENIZERS_PARALLELISM=true": true, "GOPATH=/go": true, "GIT_CONFIG_KEY_0=a.b": true,
	} {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
		if got := slices.Contains(Environ(), entry); got != kept {
			t.Errorf("%s kept = %v, want %v", entry, got, kept)
		}
	}
	if !slices.Contains(Environ("GITHUB_TOKEN=given"), "GITHUB_TOKEN=given") {
		t.Error("a variable that the caller gave was dropped")
	}
}
