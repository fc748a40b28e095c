package server

import (
	"bytes"
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
)

var spec = sync.OnceValue(func() gjson.Result {
	data, err := yaml.YAMLToJSON(openAPI)
	if err != nil {
		panic(err)
	}
	return gjson.Parse(strings.ReplaceAll(string(data), "#/components/schemas/", "#/$defs/"))
})

var operations = sync.OnceValue(func() map[string]gjson.Result {
	found := map[string]gjson.Result{}
	for path, item := range spec().Get("paths").Map() {
		for method, operation := range item.Map() {
			if method != "parameters" {
				found[strings.ToUpper(method)+" "+path] = operation
			}
		}
	}
	return found
})

var schemas sync.Map

// conforms checks a response against openapi.yaml. Every test's responses pass through it.
func (f *fixture) conforms(resp *http.Response, body []byte) {
	f.Helper()
	_, pattern := f.server.mux.Handler(resp.Request)
	operation, described := operations()[pattern]
	if !described {
		return // TestOpenAPIHasEveryRoute says which must be
	}
	response := operation.Get("responses." + strconv.Itoa(resp.StatusCode))
	if resp.StatusCode >= 400 {
		response = spec().Get("components.responses.Error")
	}
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	source := response.Get("content").Map()[mediaType].Get("schema").Raw
	if !response.Exists() || (source == "") != (len(body) == 0) {
		f.Fatalf("%s: openapi.yaml has no response %d of type %q", pattern, resp.StatusCode, mediaType)
	}

	var documents [][]byte
	switch mediaType {
	case "application/json":
		documents = append(documents, body)
	case eventStream:
		for data := range sse.Data(bytes.NewReader(body)) {
			documents = append(documents, bytes.Clone(data))
		}
	}
	for _, document := range documents {
		resolved, ok := schemas.Load(source)
		if !ok {
			var schema jsonschema.Schema
			f.must(json.Unmarshal([]byte(`{"allOf":[`+source+`],"$defs":`+spec().Get("components.schemas").Raw+`}`), &schema))
			compiled, err := schema.Resolve(nil)
			f.must(err)
			resolved, _ = schemas.LoadOrStore(source, compiled)
		}
		if err := resolved.(*jsonschema.Resolved).Validate(gjson.ParseBytes(document).Value()); err != nil {
			f.Errorf("%s: %s breaks openapi.yaml: %v", pattern, document, err)
		}
	}
}

func TestOpenAPIHasEveryRoute(t *testing.T) {
	f := start(t)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(f.server.routes())), slices.Sorted(maps.Keys(operations()))); diff != "" {
		t.Errorf("routes differ (-served +described):\n%s", diff)
	}
	f.want(200, "GET", "/api/openapi.yaml", "", "openapi: 3.1")
}

func TestOpenAPIHasEveryField(t *testing.T) {
	described := spec().Get("components.schemas").Map()
	for _, value := range []any{
		api.Error{}, api.Info{}, api.Agent{}, api.Model{}, api.Action{}, api.ActionInput{}, api.ActionResult{}, api.SignIn{},
		api.NewSession{}, api.Session{}, api.Rename{}, api.Message{}, api.Accepted{}, llm.Block{}, ferrule.SessionInfo{},
		ferrule.Event{}, ferrule.ToolCall{}, ferrule.Approval{}, ferrule.Decision{}, ferrule.Result{}, ferrule.Display{},
	} {
		typ := reflect.TypeOf(value)
		var fields []string
		for _, field := range reflect.VisibleFields(typ) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				fields = append(fields, name)
			}
		}
		slices.Sort(fields)
		if diff := cmp.Diff(fields, slices.Sorted(maps.Keys(described[typ.Name()].Get("properties").Map()))); diff != "" {
			t.Errorf("%s differs (-Go +openapi.yaml):\n%s", typ, diff)
		}
		delete(described, typ.Name())
	}
	if len(described) > 0 {
		t.Errorf("no Go type is compared with %v", slices.Collect(maps.Keys(described)))
	}
}
