package ci

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
)

var commit = strings.Repeat("a", 40)

func TestOnlyFilesOfTheRepositoryAreLinked(t *testing.T) {
	links := Links{Files: "https://forge.example/blob"}
	tree := links.Files + "/" + commit
	for source, want := range map[diff.Source]string{
		{File: "a/b.yaml", Line: 2}: tree + "/a/b.yaml#L2",
		{File: "./a/#1?.yaml"}:      tree + "/a/%231%3F.yaml",
		{File: "../../other/repo"}:  "",
		{File: "/etc/hosts"}:        "",
		{}:                          "",
	} {
		if got := links.Options("", commit).FileURL(source); got != want {
			t.Errorf("%+v: got %q, want %q", source, got, want)
		}
	}
	if links.Options("", "../../other").FileURL != nil {
		t.Error("files are linked at something that is no commit")
	}
}

func TestTheLocalCommandKeepsEachArgumentWhole(t *testing.T) {
	args := []string{"--selector=a in (b,c)", "it's", "$HOME", "`id`", "a;b", "*", "~", ""}
	command := localCommand(diff.Report{Base: commit, Head: commit}, args)
	out, err := exec.Command("sh", "-c", `git() { :; }; diffbot() { shift 5; printf '%s\n' "$@"; }; `+command).Output()
	if want := strings.Join(args, "\n") + "\n"; err != nil || string(out) != want {
		t.Errorf("%s gave %q and %v", command, out, err)
	}
}
