package postgres

import (
	"strings"
	"testing"
)

func TestBadURLIsNotQuoted(t *testing.T) {
	_, err := Open(t.Context(), "postgres://user:hunter2#@127.0.0.1:port/db")
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
