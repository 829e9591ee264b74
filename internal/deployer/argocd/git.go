package argocd

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/worker"
)

type gitGenerator struct {
	RepoURL     string            `json:"repoURL"`
	Revision    string            `json:"revision"`
	Directories []pathPattern     `json:"directories"`
	Files       []pathPattern     `json:"files"`
	Prefix      string            `json:"pathParamPrefix"`
	Values      map[string]string `json:"values"`
}

type pathPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

func (g *generation) git(git gitGenerator) ([]result, error) {
	if len(git.Directories)+len(git.Files) == 0 {
		return nil, errors.New("a git generator has neither directories nor files")
	}
	repository := fetch.Ref{Kind: fetch.Git, URL: git.RepoURL, Revision: git.Revision}
	files, err := g.parent.Mount(repository)
	if err != nil {
		return nil, unreadable(git, err)
	}
	if len(git.Directories) > 0 {
		return g.directories(git, files)
	}
	names, unmatched, err := find(git.Files, fileMatcher(g.NewGlobbing), func(pattern string) ([]string, error) { return filesBelow(files, pattern) })
	if err != nil {
		return nil, unreadable(git, err)
	}
	g.addUnmatched(git, unmatched)
	var results []result
	for _, name := range names {
		g.files = append(g.files, generatorFile{From: repository, Name: name})
		found, err := g.file(git, files, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		results = append(results, found...)
	}
	return results, nil
}

func unreadable(git gitGenerator, err error) error {
	return unknownError(secret.DropCredentials(fmt.Sprintf("its git generator cannot read %s: %v", git.RepoURL, err)))
}

// find returns, in order, the candidates that a pattern includes and none excludes,
// and the patterns without a wildcard that have no candidate.
func find(patterns []pathPattern, match matcher, candidates func(string) ([]string, error)) ([]string, []string, error) {
	found := map[string]bool{}
	var unmatched []string
	for _, pattern := range patterns {
		if pattern.Exclude {
			continue
		}
		names, err := candidates(pattern.Path)
		if err != nil {
			return nil, nil, err
		}
		if len(names) == 0 && !strings.ContainsAny(pattern.Path, wildcards) {
			unmatched = append(unmatched, pattern.Path)
		}
		for _, name := range names {
			excludes := func(other pathPattern) bool { return other.Exclude && match(other.Path, name) }
			if match(pattern.Path, name) && !slices.ContainsFunc(patterns, excludes) {
				found[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found)), unmatched, nil
}

// addUnmatched passes over another revision, which may have the path although the files that were read do not.
func (g *generation) addUnmatched(git gitGenerator, paths []string) {
	if git.Revision == "" || git.Revision == "HEAD" || deployer.IsDefaultBranch(git.Revision) {
		g.unmatched = append(g.unmatched, paths...)
	}
}

// writtenPaths drops the paths that a matrix has filled in, since each need exist only for some of its results.
func writtenPaths(generator map[string]any, paths []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(name string) bool {
		return !manifest.Holds(generator, func(text string) bool { return text == name })
	})
}

func (g *generation) directories(git gitGenerator, files worker.Tree) ([]result, error) {
	names, unmatched, err := find(git.Directories, matchesPath, func(pattern string) ([]string, error) { return foldersLike(files, pattern) })
	if err != nil {
		return nil, unreadable(git, err)
	}
	g.addUnmatched(git, unmatched)
	var results []result
	for _, name := range names {
		found := result{params: params{}, from: name}
		g.templates.addPath(found.params, git.Prefix, name, "")
		if err := g.templates.addValues(found.params, git.Values); err != nil {
			return nil, found.explain(err)
		}
		results = append(results, found)
	}
	return results, nil
}

// foldersLike follows a pattern down, one segment at a time. It passes over symlinks and hidden folders.
func foldersLike(files fs.FS, pattern string) ([]string, error) {
	folders := []string{"."}
	for segment := range strings.SplitSeq(pattern, "/") {
		var below []string
		for _, folder := range folders {
			entries, err := fs.ReadDir(files, folder)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && matchesPath(segment, entry.Name()) {
					below = append(below, path.Join(folder, entry.Name()))
				}
			}
		}
		folders = below
	}
	return folders, nil
}

// filesBelow returns the files that a pattern could match. One without wildcards names a file or a folder.
func filesBelow(files fs.FS, pattern string) ([]string, error) {
	folder := fixedFolder(pattern)
	if !strings.ContainsAny(pattern, wildcards) {
		folder = path.Clean("./" + pattern)
	}
	var names []string
	err := fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// file returns one result for a map or an empty file, and one for each entry of a list.
func (g *generation) file(git gitGenerator, files worker.Tree, name string) ([]result, error) {
	content, err := files.Content(name)
	if err != nil {
		return nil, err
	}
	document, err := fromYAML[any](string(manifest.UTF8(content)))
	if err != nil {
		return nil, err
	}
	entries, isList := document.([]any)
	if !isList {
		entries = []any{document}
	}
	var results []result
	for _, entry := range entries {
		fields, isMap := entry.(map[string]any)
		if !isMap && entry != nil {
			return nil, errors.New("it is neither a map nor a list of maps")
		}
		found := params{}
		for key, value := range fields {
			g.templates.add(found, key, value)
		}
		g.templates.addPath(found, git.Prefix, path.Dir(name), path.Base(name))
		if err := g.templates.addValues(found, git.Values); err != nil {
			return nil, err
		}
		results = append(results, result{params: found, from: name})
	}
	return results, nil
}

const wildcards = `*?[{\`

type matcher func(pattern, name string) bool

// fileMatcher returns how a files generator matches its paths.
func fileMatcher(newGlobbing bool) matcher {
	if !newGlobbing {
		return matchesPathspec
	}
	return func(pattern, name string) bool { return doublestar.MatchUnvalidated(path.Clean("./"+pattern), name) }
}

func matchesPath(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched
}

// matchesPathspec matches as git ls-files does: a wildcard crosses slashes, and a folder stands for its files.
func matchesPathspec(pattern, name string) bool {
	pattern = path.Clean("./" + pattern)
	if pattern == "." || name == pattern || strings.HasPrefix(name, pattern+"/") {
		return true
	}
	// To path.Match, no character but the slash is special in a name.
	return matchesPath(strings.NewReplacer("/", "\x00", "[!", "[^").Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
}

// fixedFolder returns the folder that a pattern starts with, before any wildcard or template.
func fixedFolder(pattern string) string {
	if wildcard := strings.IndexAny(pattern, wildcards); wildcard >= 0 {
		pattern = pattern[:wildcard]
	}
	return path.Dir("./" + pattern)
}

// searchedFolder returns the folder that the first git generator for a URL looks in, or ".".
func searchedFolder(generators []map[string]any, url string) string {
	for _, written := range generators {
		git := manifest.Map(written, "git")
		patterns := slices.Concat(manifest.Maps(git, "directories"), manifest.Maps(git, "files"))
		if git["repoURL"] == url && len(patterns) > 0 {
			return fixedFolder(manifest.String(patterns[0], "path"))
		}
		if folder := searchedFolder(nestedGenerators(written), url); folder != "." {
			return folder
		}
	}
	return "."
}
