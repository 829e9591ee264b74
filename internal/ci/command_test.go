package ci

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
)

var commit = strings.Repeat("a", 40)

func TestTheLocalCommandKeepsEachArgumentWhole(t *testing.T) {
	args := []string{"--selector=a in (b,c)", "it's", "$HOME", "`id`", "a;b", "*", "~", ""}
	command := localCommand(diff.Report{Base: commit, Head: commit}, args)
	out, err := exec.Command("sh", "-c", `git() { :; }; diffbot() { shift 5; printf '%s\n' "$@"; }; `+command).Output()
	if want := strings.Join(args, "\n") + "\n"; err != nil || string(out) != want {
		t.Errorf("%s gave %q and %v", command, out, err)
	}
}
