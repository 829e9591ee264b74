package kustomize

import "testing"

func TestParseRemote(t *testing.T) {
	for entry, want := range map[string]Remote{
		"https://github.com/org/repo//a/b?ref=v1&timeout=90": {"https://github.com/org/repo", "v1", "a/b"},
		"github.com/org/repo/a?version=v1":                   {"https://github.com/org/repo", "v1", "a"},
		"git::https://example.com/group/org/repo.git/a":      {"https://example.com/group/org/repo.git", "HEAD", "a"},
		"git@example.com:org/repo?ref=release/1":             {"git@example.com:org/repo", "release/1", "."},
		"ssh://git@example.com:2222/org/repo//a":             {"ssh://git@example.com:2222/org/repo", "HEAD", "a"},
		"https://example.com/org/project/_git/repo/a":        {"https://example.com/org/project/_git/repo", "HEAD", "a"},
		"https://example.com/org/repo/releases/all.yaml":     {},
		"../github.com/org/repo":                             {},
	} {
		if got, isRemote := ParseRemote(entry); got != want || isRemote != (want != Remote{}) {
			t.Errorf("%s gives %+v", entry, got)
		}
	}
}
