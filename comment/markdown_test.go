package comment

import (
	"flag"
	"os"
	"testing"

	"github.com/org/diffbot/comment/internal/reporttest"
)

var update = flag.Bool("update", false, "rewrite the expected files")

func TestMarkdownOfEveryKindOfChange(t *testing.T) {
	report := reporttest.Read(t, "testdata/report.json")
	got := Markdown(report, "default")
	if *update {
		if err := os.WriteFile("testdata/comment.md", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/comment.md"); got != string(want) {
		t.Errorf("differs from testdata/comment.md, which -update rewrites:\n%s", got)
	}
}
