package render

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/git"
)

func TestASubmoduleThatIsNotCheckedOutIsUnavailable(t *testing.T) {
	dir := filetest.Repository(t, "-- app/kustomization.yaml --\nresources: [../lib/base]\n-- bad/kustomization.yaml --\nresources: [gone]")
	filetest.Git(t, dir, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",lib")
	filetest.Git(t, dir, "commit", "--quiet", "--message=Add lib")
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	files, err := repo.Tree(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	for path, want := range map[string]bool{"lib": true, "lib/base": true, "app": true, "bad": false} {
		_, err := buildRequest(t, Request{Files: files, Source: deployer.Source{Path: path}})
		if err == nil || IsUnavailable(err) != want {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
