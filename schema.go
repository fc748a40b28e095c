package ferrule

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaFor infers a JSON Schema. A type that has none is a mistake in the program.
func schemaFor[T any]() json.RawMessage {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(fmt.Sprintf("ferrule: %v", err))
	}
	data, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("ferrule: %v", err))
	}
	return data
}

func compileSchema(data json.RawMessage) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		return nil, err
	}
	// The validator refuses to try a draft that it does not name, though the
	// keywords that tools use mean the same in all of them.
	if !strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = ""
	}
	return schema.Resolve(nil)
}

func validate(schema *jsonschema.Resolved, data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	return schema.Validate(value)
}

// parseAnswer returns the JSON in a final answer, if it satisfies format.
func parseAnswer(format json.RawMessage, text string) (json.RawMessage, error) {
	schema, err := compileSchema(format)
	if err != nil {
		return nil, err
	}
	// A model that is not held to the schema tends to fence its JSON.
	text = strings.TrimSpace(text)
	if inner, fenced := strings.CutPrefix(text, "```"); fenced {
		text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```"))
	}
	return json.RawMessage(text), validate(schema, []byte(text))
}
