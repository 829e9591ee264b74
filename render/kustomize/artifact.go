package kustomize

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/source/tree"
)

// IgnoreFile is the name of the files that keep paths out of an artifact.
const IgnoreFile = sourceignore.IgnoreFile

var (
	errIgnored  = errors.New("an ignore rule leaves it out of the source's artifact")
	errExcluded = errors.New("a source with no ignore rule leaves such files out of its artifact")
)

var defaultExclusions = gitignore.NewMatcher(sourceignore.DefaultPatterns(nil))

// Artifact returns the files that an artifact holds. With a nil artifact, those are all of them.
func Artifact(fsys fs.FS, settings *deployer.Artifact) fs.FS {
	if settings == nil {
		return fsys
	}
	a := &artifact{files: fsys, last: sourceignore.ReadPatterns(strings.NewReader(settings.Ignore), nil)}
	a.hasRules = sync.OnceValue(func() bool { return len(a.last) > 0 || a.hasRulesBelow(".") })
	return a
}

type artifact struct {
	files fs.FS
	// last are the rules that come after those of every ignore file.
	last  []gitignore.Pattern
	rules once.Map[string, []gitignore.Pattern]
	// hasRules may search the whole repository, so it is asked only about what is excluded by default.
	hasRules func() bool
}

func (a *artifact) Open(name string) (fs.File, error) {
	if _, err := a.Lstat(name); err != nil {
		return nil, err
	}
	return a.files.Open(name)
}

func (a *artifact) ReadLink(name string) (string, error) { return fs.ReadLink(a.files, name) }

func (a *artifact) Lstat(name string) (fs.FileInfo, error) {
	info, err := fs.Lstat(a.files, name)
	if err != nil {
		return nil, err
	}
	if err := a.exclusion(name, info.IsDir()); err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	return info, nil
}

func (a *artifact) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(a.files, name)
	isExcluded := func(entry fs.DirEntry) bool { return a.exclusion(path.Join(name, entry.Name()), entry.IsDir()) != nil }
	return slices.DeleteFunc(slices.Clone(entries), isExcluded), err
}

// exclusion says why the artifact lacks a path, or returns nil.
func (a *artifact) exclusion(name string, isDir bool) error {
	if name == "." {
		return nil
	}
	segments := strings.Split(name, "/")
	var reason error
	switch {
	case gitignore.NewMatcher(a.rulesIn(path.Dir(name))).Match(segments, isDir):
		reason = errIgnored
	case defaultExclusions.Match(segments, isDir) && !a.hasRules():
		return errExcluded
	}
	if reason != nil && isDir {
		// Unlike Git, an artifact can take back a file below an ignored folder.
		if kept, _ := a.ReadDir(name); len(kept) > 0 {
			return nil
		}
	}
	return reason
}

// rulesIn returns the rules that apply in a folder, of which the last match decides.
func (a *artifact) rulesIn(dir string) []gitignore.Pattern {
	rules, _ := a.rules.Get(dir, func() ([]gitignore.Pattern, error) {
		above := sourceignore.VCSPatterns(nil)
		if dir != "." {
			above = a.rulesIn(path.Dir(dir))
			above = above[:len(above)-len(a.last)]
		}
		return slices.Concat(above, a.readRules(dir), a.last), nil
	})
	return rules
}

func (a *artifact) readRules(dir string) []gitignore.Pattern {
	content, err := tree.ReadFile(a.files, path.Join(dir, IgnoreFile))
	if err != nil {
		return nil
	}
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	return sourceignore.ReadPatterns(bytes.NewReader(content), domain)
}

func (a *artifact) hasRulesBelow(dir string) bool {
	entries, _ := fs.ReadDir(a.files, dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if entry.IsDir() {
			return entry.Name() != ".git" && a.hasRulesBelow(path.Join(dir, entry.Name()))
		}
		return entry.Name() == IgnoreFile && len(a.readRules(dir)) > 0
	})
}
