package markdown

import "testing"

func TestASettingIsOnePieceOfCode(t *testing.T) {
	for sentence, want := range map[string]string{
		"add generators: [{set: a, parameters: [{b: c}]}], then merge": "add `generators: [{set: a, parameters: [{b: c}]}]`, then merge",
		"add plugins: [{name: @team":                                   "add `plugins: [{name: @team`",
		"as in forks: {helm: true}.":                                   "as in `forks: {helm: true}`.",
		"it says: no":                                                  "it says: no",
	} {
		if got := quoteOddWords(sentence, githubIssue, codeSpan); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
