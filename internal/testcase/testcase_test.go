package testcase

import "testing"

func TestAppend(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\n":                "name: a\n\ntest_cases:\n  - input: new\n",
		"# cases\r\n- input: old":  "# cases\r\n- input: old\r\n- input: new\r\n",
		"test_cases: [{input: a}]": "",
		"test_cases:\n    - input: old # why\n\n# The name.\nname: a\n": "test_cases:\n    - input: old # why\n    - input: new\n\n# The name.\nname: a\n",
	} {
		if got, err := Append(text, "- input: new\n"); got != want || (err != nil) != (want == "") {
			t.Errorf("Append(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}
