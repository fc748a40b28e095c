package redact

import (
	"bytes"
	"encoding/json"
)

// JSON masks each string in valid JSON on its own, so that the result is valid too.
func (r *Redactor) JSON(data []byte) []byte {
	if text := string(data); r.String(text) == text && !bytes.Contains(data, []byte(`\\`)) {
		return data
	}
	out := make([]byte, 0, len(data))
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(out, data...)
		}
		end := start + 1
		for ; data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		literal := data[start : end+1]
		var text string
		_ = json.Unmarshal(literal, &text) // the caller promises that it is valid
		if masked := r.String(text); masked != text {
			literal, _ = json.Marshal(masked) // a string always marshals
		}
		out, data = append(append(out, data[:start]...), literal...), data[end+1:]
	}
}
