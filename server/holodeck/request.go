package holodeck

import (
	"bytes"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"

	"github.com/ferrule/ferrule/server/internal/wire"
)

type request struct {
	message, session string
	files            []wire.File
}

type parser func(contentType string, body []byte) (request, error)

func parseJSON(_ string, body []byte) (request, error) {
	var in struct {
		Message string `json:"message"`
		Session string `json:"session_id"`
		Files   []struct {
			Name      string `json:"filename"`
			MediaType string `json:"mime_type"`
			Data      []byte `json:"content"`
		} `json:"files"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return request{}, wire.Invalid("the request is not the JSON expected: %v", err)
	}
	r := request{message: in.Message, session: in.Session}
	for _, f := range in.Files {
		r.files = append(r.files, wire.File(f))
	}
	return r, nil
}

func parseForm(contentType string, body []byte) (r request, _ error) {
	_, params, _ := mime.ParseMediaType(contentType) // the reader reports a missing boundary
	form := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one is a form cut short
			return r, nil
		}
		var data []byte
		if err == nil {
			data, err = io.ReadAll(part)
		}
		if err != nil {
			return r, wire.Invalid("the request is not a multipart form: %v", err)
		}
		switch name := part.FormName(); {
		case name == "message":
			r.message = string(data)
		case name == "session_id":
			r.session = string(data)
		case name == "files" && len(data) > 0 || part.FileName() != "": // a browser sends an empty part for no file
			r.files = append(r.files, wire.File{Name: part.FileName(), MediaType: part.Header.Get("Content-Type"), Data: data})
		}
	}
}
