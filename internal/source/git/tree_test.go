package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/tree"
)

func TestMain(m *testing.M) {
	for _, variable := range append(filetest.GitEnv, "GIT_ALLOW_PROTOCOL=file") {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
	_ = os.Unsetenv("GIT_NO_LAZY_FETCH")
	m.Run()
}

// sides is a change as diffbot opens it.
type sides struct {
	base, head *Tree
	changed    []string
}

// open compares with the working tree if head is empty.
func open(t *testing.T, dir, base, head string) sides {
	t.Helper()
	repo, err := Open(t.Context(), dir)
	must(t, err)
	var s sides
	s.changed, err = repo.Changed(t.Context(), base, head)
	must(t, err)
	s.base, err = repo.Tree(t.Context(), base)
	must(t, err)
	t.Cleanup(s.base.Close)
	if head == "" {
		s.head = s.base.Working(repo.Root, s.changed)
		return s
	}
	s.head, err = repo.Tree(t.Context(), head)
	must(t, err)
	t.Cleanup(s.head.Close)
	return s
}

// expect checks what a path holds on each side. An error counts as its cause.
func (s sides) expect(t *testing.T, name, base, head string) {
	t.Helper()
	if got := read(s.base, name); got != base {
		t.Errorf("%s in the base is %q, want %q", name, got, base)
	}
	if got := read(s.head, name); got != head {
		t.Errorf("%s in the head is %q, want %q", name, got, head)
	}
}

func read(files fs.FS, name string) string {
	content, err := tree.ReadFile(files, name)
	if err != nil {
		return errors.Unwrap(err).Error()
	}
	return string(content)
}

var missing = tree.ErrMissing.Error()

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheWorkingTreeIsWhatACommitWouldHold(t *testing.T) {
	dir := filetest.Repository(t, "-- .gitignore --\n*.env\n-- same --\n1\n-- edited --\n1\n-- removed --\n1")
	filetest.Commit(t, dir, "-- swap --\n1\n-- dropped --\n1")
	filetest.Git(t, dir, "rm", "--quiet", "--cached", "dropped")
	filetest.Write(t, dir, "-- .gitignore --\n*.env\ndropped\n-- edited --\n2\n-- rm removed --\n-- rm swap --")
	filetest.Write(t, dir, "-- new/a --\n2\n-- a.env --\n3\n-- swap/a --\n2\n-- swap/b.env --\n2\n-- link -> same --")
	s := open(t, dir, "HEAD", "")
	s.expect(t, "same", "1\n", "1\n")
	s.expect(t, "edited", "1\n", "2\n")
	s.expect(t, "removed", "1\n", missing)
	s.expect(t, "dropped", "1\n", missing)
	s.expect(t, "new/a", missing, "2\n")
	s.expect(t, "swap/a", missing, "2\n")
	s.expect(t, "link", missing, "1\n")
	s.expect(t, "a.env", "3\n", "3\n")
	if s.head.Has("swap/b.env") || !slices.Equal(s.base.Ignored(), []string{"a.env"}) {
		t.Errorf("ignored files: %v", s.base.Ignored())
	}
}

func TestALeftoverFolderIsGone(t *testing.T) {
	dir := filetest.Repository(t, "-- .gitignore --\n*.swp\n-- one/claim.yaml --\n1\n-- two/deep/claim.yaml --\n1")
	filetest.Git(t, dir, "rm", "-r", "--quiet", "one", "two")
	filetest.Write(t, dir, "-- two/deep/a.swp --")
	must(t, os.Mkdir(filepath.Join(dir, "one"), 0o750))
	s := open(t, dir, "HEAD", "")
	for _, name := range []string{"one", "two", "two/deep"} {
		if !tree.IsDir(s.base, name) || tree.IsDir(s.head, name) {
			t.Errorf("%s should be only in the base", name)
		}
	}
}

func TestLineEndingsOfACheckoutAreNoChange(t *testing.T) {
	dir := filetest.Repository(t, "-- old.txt --\na\r\nb\r\n")
	filetest.Commit(t, dir, "-- .gitattributes --\n*.conf text eol=crlf\n*.txt text=auto\n-- a.conf --\na\r\nb\r\n-- raw --\na\r\nb\r\n")
	filetest.Write(t, dir, "-- a.conf --\na\r\nc\r\n-- new.conf --\na\r\n-- raw --\na\r\nc\r\n-- old.txt --\na\r\nc\r\n")
	working := open(t, dir, "HEAD", "")
	check := func(s sides) {
		s.expect(t, "a.conf", "a\nb\n", "a\nc\n")
		s.expect(t, "new.conf", missing, "a\n")
		s.expect(t, "raw", "a\r\nb\r\n", "a\r\nc\r\n")
		s.expect(t, "old.txt", "a\r\nb\r\n", "a\r\nc\r\n")
	}
	check(working)
	filetest.Commit(t, dir, "")
	check(open(t, dir, "HEAD~1", "HEAD"))
}

func TestFilteredFilesAreReadAsACheckoutHasThem(t *testing.T) {
	dir := filetest.Repository(t, "-- late.yaml --\nplain")
	filetest.Git(t, dir, "config", "filter.upper.clean", "tr a-z A-Z")
	filetest.Git(t, dir, "config", "filter.upper.smudge", "tr A-Z a-z")
	filetest.Write(t, dir, "-- .gitattributes --\na/*.yaml filter=upper")
	filetest.Commit(t, dir, "-- a/same.yaml --\none\n-- a/edited.yaml --\none\n-- b.yaml --\nOne")
	filetest.Write(t, dir, "-- a/edited.yaml --\ntwo")
	check := func(s sides) {
		s.expect(t, "a/same.yaml", "one\n", "one\n")
		s.expect(t, "a/edited.yaml", "one\n", "two\n")
		s.expect(t, "b.yaml", "One\n", "One\n")
	}
	check(open(t, dir, "HEAD", ""))
	filetest.Commit(t, dir, "")
	check(open(t, dir, "HEAD~1", "HEAD"))

	// Each commit's own attributes count.
	filetest.Commit(t, dir, "-- .gitattributes --\n*.yaml filter=upper\n-- b.yaml --\ntwo")
	open(t, dir, "HEAD~1", "HEAD").expect(t, "b.yaml", "One\n", "two\n")
}

func TestAFilterThatACommitDefinesIsNotRun(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	dir := filetest.Repository(t, fmt.Sprintf(`
-- .gitattributes --
a filter=included
b filter=script
-- settings --
[filter "included"]
smudge = touch %[1]s
-- smudge.sh --
touch %[1]s
-- a --
stored
-- b --
stored`, marker))
	filetest.Git(t, dir, "config", "include.path", "../settings")
	filetest.Git(t, dir, "config", "filter.script.smudge", "sh ./smudge.sh")
	s := open(t, dir, "HEAD", "HEAD")
	s.expect(t, "a", "stored\n", "stored\n")
	s.expect(t, "b", "stored\n", "stored\n")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the commit's program ran")
	}
}

func TestAPartialCloneIsCompletedInAFewFetches(t *testing.T) {
	var archive strings.Builder
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprintf("apps/%d/a.yaml", i), fmt.Sprintf("apps/%d/a.conf", i))
	}
	for _, name := range names {
		fmt.Fprintf(&archive, "-- %s --\n%[1]s\n", name)
	}
	origin := filetest.Repository(t, archive.String()+"-- far/b.yaml --\n1")
	filetest.Commit(t, origin, "-- far/b.yaml --\n2")
	filetest.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	for _, head := range []string{"HEAD", ""} {
		dir := t.TempDir()
		filetest.Git(t, dir, "clone", "--quiet", "--filter=blob:none", "--sparse", "file://"+origin, ".")
		packs := func() int {
			found, _ := filepath.Glob(filepath.Join(dir, ".git/objects/pack/*.pack"))
			return len(found)
		}
		before := packs()
		s := open(t, dir, "HEAD~1", head)
		for _, name := range names {
			s.expect(t, name, name+"\n", name+"\n")
		}
		s.expect(t, "far/b.yaml", "1\n", "2\n")
		if fetches := packs() - before; fetches < 1 || fetches > 4 {
			t.Errorf("%d fetches", fetches)
		}
	}
}

// bumped returns a repository whose last commit bumps the submodule lib, so that lib/claim.yaml goes.
func bumped(t *testing.T) (dir, library string) {
	library = filetest.Repository(t, "-- claim.yaml --\n1\n-- same.yaml --\n1")
	dir = filetest.Repository(t, "")
	filetest.Git(t, dir, "submodule", "add", "--quiet", "file://"+library, "lib")
	filetest.Git(t, dir, "config", "--file=.gitmodules", "submodule.lib.ignore", "all")
	filetest.Commit(t, dir, "")
	commit := filetest.Commit(t, library, "-- rm claim.yaml --")
	filetest.Git(t, filepath.Join(dir, "lib"), "pull", "--quiet")
	filetest.Git(t, dir, "update-index", "--cacheinfo", "160000,"+commit+",lib")
	filetest.Commit(t, dir, "")
	return dir, library
}

func TestABumpedSubmoduleShowsItsFiles(t *testing.T) {
	origin, _ := bumped(t)
	for _, head := range []string{"HEAD", ""} {
		shallow := t.TempDir()
		filetest.Git(t, shallow, "clone", "--quiet", "--recurse-submodules", "--shallow-submodules", origin, ".")
		for _, dir := range []string{origin, shallow} {
			s := open(t, dir, "HEAD~1", head)
			s.expect(t, "lib/claim.yaml", "1\n", missing)
			s.expect(t, "lib/same.yaml", "1\n", "1\n")
			if !slices.Equal(s.changed, []string{"lib/claim.yaml"}) || len(s.base.Unread())+len(s.head.Unread()) > 0 {
				t.Errorf("changed: %v; unread: %v and %v", s.changed, s.base.Unread(), s.head.Unread())
			}
		}
	}
}

func TestASubmoduleThatCannotBeReadIsNotEmpty(t *testing.T) {
	origin, library := bumped(t)
	absent := t.TempDir()
	shallow := t.TempDir()
	filetest.Git(t, absent, "clone", "--quiet", origin, ".")
	filetest.Git(t, shallow, "clone", "--quiet", "--recurse-submodules", "--shallow-submodules", origin, ".")
	check := func(files *Tree, cause string) {
		t.Helper()
		_, listing := tree.ReadDir(files, "lib")
		_, reading := tree.ReadFile(files, "lib/claim.yaml")
		if !errors.Is(listing, ErrUnread) || !strings.Contains(fmt.Sprint(reading), cause) || fmt.Sprint(files.Unread()) != "[lib]" {
			t.Errorf("got %v and %v; unread: %v", listing, reading, files.Unread())
		}
	}
	offline, err := Open(t.Context(), shallow)
	must(t, err)
	offline.Offline = true
	files, err := offline.Tree(t.Context(), "HEAD~1")
	must(t, err)
	check(files, "fetching is turned off")

	must(t, os.RemoveAll(library))
	for _, head := range []string{"HEAD", ""} {
		s := open(t, absent, "HEAD~1", head)
		check(s.base, "the submodule lib was not read: it is not checked out")
		check(s.head, "it is not checked out")
		cut := open(t, shallow, "HEAD~1", head)
		check(cut.base, "cannot be fetched")
		if !slices.Equal(s.changed, []string{"lib"}) || !slices.Equal(cut.changed, []string{"lib"}) {
			t.Errorf("changed: %v and %v", s.changed, cut.changed)
		}
	}
}

func TestAnotherUsersCheckoutNamesTheSetting(t *testing.T) {
	dir := filetest.Repository(t, "")
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	_, err := Open(t.Context(), dir)
	if text := fmt.Sprint(err); errors.Is(err, ErrNoRepository) || !strings.Contains(text, "--add safe.directory '") {
		t.Error(text)
	}
}

func TestTagsAndBranches(t *testing.T) {
	dir := filetest.Repository(t, "")
	filetest.Git(t, dir, "tag", "--annotate", "--message=Release", "v1")
	filetest.Git(t, dir, "update-ref", "refs/remotes/origin/release/1", "HEAD")
	tagged := filetest.Git(t, dir, "rev-parse", "HEAD")
	filetest.Commit(t, dir, "")
	repo, err := Open(t.Context(), dir)
	must(t, err)
	for name, want := range map[string]string{"v1": tagged, "refs/tags/v1": tagged, "main": "", "v1~0": ""} {
		if commit, ok := repo.Tag(t.Context(), name); commit != want || ok != (want != "") {
			t.Errorf("tag %s is %q, %v", name, commit, ok)
		}
	}
	for name, want := range map[string]bool{"main": true, "release/1": true, "release": false, "1": false, "v1": false} {
		if repo.IsBranch(t.Context(), name) != want {
			t.Errorf("%s: branch is %v", name, !want)
		}
	}
}
