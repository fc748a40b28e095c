// Package agentfile turns an agent.yaml into a [ferrule.Agent]. It also reads
// HoloDeck's agent files.
//
// A [Loader] reports everything that is wrong at once, as [Problems] with file,
// line and field. It is given its model providers and its heavier tool kinds,
// so a program links only those that it uses.
//
// # Struct tags
//
// The types under [File] are the format: the decoder and the published JSON
// Schema both follow their tags. Beside "yaml", which names the key:
//
//	default  the value of a key that is left out
//	enum     the choices, in any letter case
//	range    "min..max", where either may be missing
//	when     the values of "type" for which an inline struct is read
//	is       a list of: required; positive; secret; path (made absolute);
//	         short (a lone value stands for this key); verbatim (no ${VAR});
//	         schema (a JSON Schema, whose keywords say what is a number);
//	         inert (accepted with a warning that it has no effect)
package agentfile
