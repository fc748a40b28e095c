package junit

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestWrite(t *testing.T) {
	var got strings.Builder
	err := Write(&got, Suite{Name: "s", Cases: []Case{
		{Name: "good", Elapsed: 1500 * time.Millisecond},
		{Name: `"bad"`, Failure: &Problem{"m", "<a>\x1b"}},
		{Name: "broken", Error: &Problem{Message: "e"}},
	}})
	want := `<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="3" failures="1" errors="1" skipped="0" time="1.500">
  <testsuite name="s" tests="3" failures="1" errors="1" skipped="0" time="1.500">
    <testcase name="good" classname="s" time="1.500"></testcase>
    <testcase name="&#34;bad&#34;" classname="s" time="0.000">
      <failure message="m">&lt;a&gt;` + "\ufffd" + `</failure>
    </testcase>
    <testcase name="broken" classname="s" time="0.000">
      <error message="e"></error>
    </testcase>
  </testsuite>
</testsuites>
`
	if diff := cmp.Diff(want, got.String()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
