package comment

import (
	"strings"
	"testing"

	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/diff"
)

func TestOnlyFilesOfTheRepositoryAreLinked(t *testing.T) {
	commit := strings.Repeat("a", 40)
	links := Links{Files: "https://forge.example/blob"}
	at := func(head string) markdown.Options {
		return Draft{Report: diff.Report{Head: head}, Links: links}.options()
	}
	tree := links.Files + "/" + commit
	for source, want := range map[diff.Source]string{
		{File: "a/b.yaml", Line: 2}: tree + "/a/b.yaml#L2",
		{File: "./a/#1?.yaml"}:      tree + "/a/%231%3F.yaml",
		{File: "../../other/repo"}:  "",
		{File: "/etc/hosts"}:        "",
		{}:                          "",
	} {
		if got := at(commit).FileURL(source); got != want {
			t.Errorf("%+v: got %q, want %q", source, got, want)
		}
	}
	if at("../../other").FileURL != nil {
		t.Error("files are linked at something that is no commit")
	}
}
