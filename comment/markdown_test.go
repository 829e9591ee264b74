package comment

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/org/diffbot/diff"
)

var update = flag.Bool("update", false, "rewrite the expected files")

func TestMarkdownOfEveryKindOfChange(t *testing.T) {
	var report diff.Report
	data, err := os.ReadFile("testdata/report.json")
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil {
		t.Fatal(err)
	}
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
