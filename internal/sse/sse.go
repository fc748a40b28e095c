// Package sse reads server-sent events.
package sse

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

// MaxEvent bounds one event's data. Provider-side tool results, the largest
// events in practice, stay far below it.
const MaxEvent = 64 << 20

// Data yields the data of each event in r. The bytes are valid until the next
// iteration. An event that the end of the stream cuts short is not yielded.
// Names and IDs are skipped: every stream that we read repeats them in its data.
func Data(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 8<<10), MaxEvent)
		var data []byte
		for lines.Scan() {
			line := lines.Bytes()
			if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
			}
			if len(data) > MaxEvent {
				yield(nil, bufio.ErrTooLong)
				return
			}
			if len(line) == 0 && len(data) > 0 {
				if !yield(data[:len(data)-1], nil) {
					return
				}
				data = data[:0]
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}
