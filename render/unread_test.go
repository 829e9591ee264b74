package render

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/git"
)

// headTree returns the files of a repository's last commit, until the test ends.
func headTree(t *testing.T, dir string) *git.Tree {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	files, err := repo.Tree(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(files.Close)
	return files
}

func TestASubmoduleThatIsNotCheckedOutIsUnavailable(t *testing.T) {
	dir := filetest.Repository(t, "-- app/kustomization.yaml --\nresources: [../lib/base]\n-- bad/kustomization.yaml --\nresources: [gone]")
	filetest.Git(t, dir, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",lib")
	filetest.Git(t, dir, "commit", "--quiet", "--message=Add lib")
	files := headTree(t, dir)
	for path, want := range map[string]bool{"lib": true, "lib/base": true, "app": true, "bad": false} {
		_, err := buildRequest(t, Request{Files: files, Source: deployer.Source{Path: path}})
		if err == nil || IsUnavailable(err) != want {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
