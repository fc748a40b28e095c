package wire

import (
	"strings"

	"github.com/tidwall/sjson"
)

// CloudBody adapts a Messages request for a cloud that takes the model in the
// path and the API version in the body. The rest keeps its bytes.
func CloudBody(body []byte, version string) ([]byte, error) {
	body, err := sjson.DeleteBytes(body, "model")
	if err != nil {
		return nil, err
	}
	return sjson.SetBytes(body, "anthropic_version", version)
}

// Snapshot splits a Claude model ID into its name and the date that older
// models carry, which each cloud spells in its own way.
func Snapshot(id string) (name, date string) {
	switch id {
	case "claude-haiku-4-5":
		return id, "20251001"
	case "claude-sonnet-4-5":
		return id, "20250929"
	case "claude-opus-4-5":
		return id, "20251101"
	}
	if i := strings.LastIndex(id, "-20"); i > 0 && len(id)-i == len("-20060102") {
		return id[:i], id[i+1:]
	}
	return id, ""
}
