package sse

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func collect(t interface{ Fatal(...any) }, stream string) []string {
	var events []string
	for data, err := range Data(iotest.OneByteReader(strings.NewReader(stream))) {
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, string(data))
	}
	return events
}

func TestAnyFramingGivesTheSameEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.StringMatching(`([a-z:{}][a-z: ]*\n?){0,3}`)).Draw(t, "events")
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		field := rapid.SampledFrom([]string{"data:", "data: "}).Draw(t, "field")
		stream := ": a comment" + newline + newline
		for _, event := range want {
			stream += "event: x" + newline + field + strings.ReplaceAll(event, "\n", newline+field) + newline + newline
		}
		if got := collect(t, stream+"data: cut short"+newline); !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzData(f *testing.F) {
	f.Add("data: a\r\ndata: b\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		if got := strings.Join(collect(t, stream), ""); len(got) > len(stream) {
			t.Errorf("%d bytes from %d", len(got), len(stream))
		}
	})
}
