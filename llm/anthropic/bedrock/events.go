package bedrock

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"iter"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/llm"
)

// Events implements [anthropic.Cloud]: Bedrock wraps each event in a binary frame.
func (*Cloud) Events(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		decoder, buffered := eventstream.NewDecoder(), bufio.NewReader(body)
		payload := make([]byte, 0, 4<<10)
		for {
			frame, err := decoder.Decode(buffered, payload)
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil && header(frame, ":message-type") != "event" {
				err = failure(frame)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if header(frame, ":event-type") == "chunk" && !yield(base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str)) {
				return
			}
		}
	}
}

func header(frame eventstream.Message, name string) string {
	if value := frame.Headers.Get(name); value != nil {
		return value.String()
	}
	return ""
}

// failure classifies an exception or error frame, which arrives after a 200.
func failure(frame eventstream.Message) *llm.Error {
	code := cmp.Or(header(frame, ":exception-type"), header(frame, ":error-code"))
	e := &llm.Error{Kind: llm.Unavailable, Message: cmp.Or(gjson.GetBytes(frame.Payload, "message").Str, header(frame, ":error-message"), code)}
	switch code {
	case "throttlingException":
		e.Kind = llm.RateLimited
	case "serviceUnavailableException":
		e.Kind = llm.Overloaded
	case "validationException":
		e.Kind = llm.Rejected
	}
	return e
}
