package ci

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/source/git"
)

// localCommand shows the same report in a clone. It fetches first, since no branch holds a forge's merge commit.
func localCommand(report diff.Report, args []string) string {
	if !git.IsCommitID(report.Base) || !git.IsCommitID(report.Head) {
		return ""
	}
	command := fmt.Sprintf("git fetch origin %s && diffbot diff --base %.12s --head %.12s", report.Head, report.Base, report.Head)
	for _, arg := range args {
		command += " " + shellWord(arg)
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./:,+-][\w./:,+=@-]*$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
