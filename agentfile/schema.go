package agentfile

import _ "embed"

//go:embed agent.schema.json
var schema string

// Schema returns the JSON Schema of an agent file, for editors. It describes a
// file as it is best written: the loader also takes yes for true, and the like.
func Schema() []byte { return []byte(schema) }
