// Package acceptance runs the cases in testdata/cases, whose README describes their format.
//
// [Load] reads them, [Case.Unpack] lays one out as a user would have it, and [Runner.Diff] runs the
// command on it. That happens in the test's own process, on sandboxes that all cases share, so the tests
// that use this package cannot be parallel.
package acceptance

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
)

// A Case is a change, and what diffbot must say about it.
type Case struct {
	// Name is its folder and its file's name, as in helm/chart-bump.
	Name string
	// Archive is txtar text. It has a file "want".
	Archive string
}

// Load returns the cases in and below a folder.
func Load(t testing.TB, dir string) []Case {
	t.Helper()
	var cases []Case
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		name, isCase := strings.CutSuffix(path, ".txtar")
		if err != nil || !isCase {
			return err
		}
		archive, err := fs.ReadFile(files, path)
		cases = append(cases, Case{Name: name, Archive: string(archive)})
		return err
	})
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases in %s: %v", dir, err)
	}
	return cases
}

// A Checkout is a case on disk, with its charts served.
type Checkout struct {
	// Root holds the case's own files, such as base/ and head/.
	Root string
	// Dir is where the command runs, and Sides are the arguments that name the base and the head.
	Dir   string
	Sides []string
	Want  Want
}

// Unpack writes a case to a temporary folder, and serves its charts until the test ends.
func (c Case) Unpack(t testing.TB) Checkout {
	t.Helper()
	root := t.TempDir()
	charts := serveCharts(t)
	filled := Case{Name: c.Name, Archive: strings.ReplaceAll(c.Archive, "@SERVER@", charts.address)}
	filetest.Write(t, root, filled.Archive)
	charts.publish(t, filepath.Join(root, "served"))

	checkout := Checkout{Root: root, Dir: root, Sides: []string{"head", "--base-dir", "base"}, Want: filled.Want(t)}
	if checkout.Want.Repository {
		checkout.Dir = commitSides(t, root)
		checkout.Sides = []string{"--base", "HEAD~1"}
	}
	return checkout
}

// commitSides returns a repository whose two commits are the base and the head.
func commitSides(t testing.TB, root string) string {
	t.Helper()
	filetest.Git(t, root, "init", "--quiet", "--initial-branch=main", "repo")
	repository := filepath.Join(root, "repo")
	filetest.Git(t, repository, "remote", "add", "origin", "https://example.com/acme/fleet")
	for _, side := range []string{"base", "head"} {
		filetest.Git(t, repository, "rm", "-r", "--quiet", "--ignore-unmatch", ".")
		copyOver(t, filepath.Join(root, "both"), repository)
		copyOver(t, filepath.Join(root, side), repository)
		filetest.Git(t, repository, "add", "--all", "--force")
		filetest.Git(t, repository, "commit", "--quiet", "--allow-empty", "--message="+side)
	}
	return repository
}

// copyOver differs from os.CopyFS in that it replaces files, and takes a missing folder for an empty one.
func copyOver(t testing.TB, from, to string) {
	t.Helper()
	files := os.DirFS(from)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return os.RemoveAll(filepath.Join(to, path))
		}
		return err
	})
	if err == nil {
		err = os.CopyFS(to, files)
	}
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
}
