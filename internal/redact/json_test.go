package redact

import "testing"

func TestJSONStaysValid(t *testing.T) {
	const in = `{"a\"":"-----BEGIN PRIVATE KEY-----\nabc","n":12345678,"b":["{\"k\":\"pass\\\"word\"}","\\"]}`
	const want = `{"a\"":"[REDACTED]","n":12345678,"b":["{\"k\":\"[REDACTED]\"}","\\"]}`
	if got := New("12345678", `pass"word`).JSON([]byte(in)); string(got) != want {
		t.Errorf("got %s", got)
	}
}
