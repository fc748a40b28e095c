package pdf

import (
	"strings"
	"testing"

	"github.com/ferrule/ferrule/internal/document/documenttest"
)

func TestText(t *testing.T) {
	data := documenttest.PDF("alpha", "beta", "gamma")
	if text, err := Text(t.Context(), data, []int{2}); err != nil || text != "<!-- page 2 -->\n\nbeta" {
		t.Errorf("page 2 is %q, %v", text, err)
	}
	if _, err := Text(t.Context(), data, []int{4}); err == nil || !strings.Contains(err.Error(), "the file has 3") {
		t.Errorf("page 4: %v", err)
	}
}
