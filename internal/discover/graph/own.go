package graph

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/git"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// An ownership says whether a URL is that of this repository.
type ownership int

const (
	unsure ownership = iota
	own
	// A namesake has another owner. It may be a fork or a mirror.
	namesake
	foreign
)

var versionTag = regexp.MustCompile(`^v?\d+\.\d+\.\d+`)

const namesakeRemark = "Its source %s has another owner, and is taken for this repository, since it has the same name and the path is here. " +
	"If it is not, this change does not reach it. If it is, list it under aliases in %s."

// Git implements [deployer.Environment].
func (e *environment) Git(ctx context.Context, url string, revision deployer.Revision, dir string) fetch.Ref {
	g := e.graph
	remote := fetch.Ref{Kind: fetch.Git, URL: url, Revision: cmp.Or(revision.Pinned, revision.Name), Version: revision.Range}
	if remote.Revision == "" && revision.Branch != "" {
		// Git would take a tag of the same name.
		remote.Revision = "refs/heads/" + revision.Branch
	}
	if !e.x.InRepository || !g.isOwn(url, path.Clean("./"+dir)) {
		return remote
	}
	if url == "" && len(g.urls) > 0 {
		remote.URL = g.urls[len(g.urls)-1]
	}
	commit, found := pinned(ctx, e.x, cmp.Or(revision.Pinned, revision.Name))
	looksPinned := git.MayBeCommitID(revision.Name) || versionTag.MatchString(revision.Name)
	switch {
	case found:
		return fetch.Ref{Kind: fetch.Git, Revision: commit}
	case revision.Pinned != "" || revision.Range != "":
		return remote
	case looksPinned && (e.x.history == nil || !e.x.history.IsBranch(ctx, revision.Name)):
		// A shallow checkout lacks it.
		return remote
	}
	if ownershipOf(url, g.urls) == namesake {
		e.mu.Lock()
		e.remarks = append(e.remarks, fmt.Sprintf(namesakeRemark, fetch.Redact(url), config.FileName))
		e.mu.Unlock()
	}
	// A branch is taken to be the one that the change joins.
	return fetch.Ref{}
}

// pinned returns the commit of a tag or of a commit's ID, if the checkout has it.
func pinned(ctx context.Context, x *Explorer, revision string) (string, bool) {
	if x.history == nil || revision == "" || revision == "HEAD" {
		return "", false
	}
	commit, err := x.commits.Get(revision, func() (string, error) {
		if commit, ok := x.history.Tag(ctx, revision); ok || !git.MayBeCommitID(revision) {
			return commit, nil
		}
		return x.history.Resolve(ctx, revision)
	})
	return commit, err == nil && commit != ""
}

// isOwn goes by whether the wanted folder is here, where the URL leaves doubt.
func (g *Graph) isOwn(url, dir string) bool {
	belongs := ownershipOf(url, g.urls)
	if belongs == own || belongs == foreign {
		return belongs == own
	}
	// Any repository has a top folder, so that one proves nothing.
	return (tree.IsDir(g.FS, dir) || tree.IsDir(g.Other().FS, dir)) && (dir != "." || belongs == namesake)
}

func ownershipOf(url string, urls []string) ownership {
	// Azure DevOps puts _git between the project and the name, except over SSH.
	end := func(address string, segments int) string {
		return lastSegments(strings.Replace(address, "/_git/", "/", 1), segments)
	}
	sameLast := func(segments int) bool {
		return slices.ContainsFunc(urls, func(known string) bool { return end(known, segments) == end(url, segments) })
	}
	hosted := func(known string) bool { return kustomize.IsRemote(known) && !strings.HasPrefix(known, "file:") }
	switch {
	case url == "" || sameLast(2):
		return own
	case sameLast(1):
		return namesake
	case !slices.ContainsFunc(urls, hosted) || strings.ContainsAny(url, "{$"):
		return unsure
	}
	return foreign
}

// lastSegments returns the end of a repository's URL: its name, and before that its owner.
func lastSegments(url string, count int) string {
	url = strings.TrimSuffix(strings.ToLower(strings.TrimRight(url, "/")), ".git")
	segments := strings.Split(strings.ReplaceAll(url, ":", "/"), "/")
	return strings.Join(segments[max(0, len(segments)-count):], "/")
}

// PinnedInputs returns what an app would read here if its sources were not pinned to another revision.
func PinnedInputs(x *Explorer, a *Node) *files.Inputs {
	all := files.NewInputs()
	for _, source := range a.Sources {
		if source.From.Kind == fetch.Git && ownershipOf(source.From.URL, graphOf(x, a.Revision).urls) == own {
			source.From = fetch.Ref{}
			all.Merge(a.Revision.InputsOf(source))
		}
	}
	return all
}
