package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/tree"
)

// A Home is what the repository shows of the cluster that a root is deployed to.
type Home struct {
	// Entry is the folder from which the deployers lead to the root, or the root itself.
	Entry string
	// Bootstrapped means that Entry deploys itself, and so stands for a cluster of its own.
	Bootstrapped bool
	// Remote is the cluster that the deployer names, if it is not its own.
	Remote string
}

// SameCluster reports whether two targets seem to share a cluster.
func SameCluster(a, b Target) bool {
	// A folder that goes as another comes is renamed, unless their names are those of different stages.
	if (a.Head == nil && b.Base == nil || a.Base == nil && b.Head == nil) && len(a.Homes) > 0 && len(b.Homes) > 0 && a.root().Deployer == nil && b.root().Deployer == nil {
		was, now := stage(a.Path), stage(b.Path)
		return was == now || was == "" || now == ""
	}
	return slices.ContainsFunc(a.Homes, func(x Home) bool { return slices.ContainsFunc(b.Homes, x.same) })
}

// sameEntry reports whether a deployer object stays with its cluster: in the same folder, a renamed one, or one like it.
func (c *Change) sameEntry(was, now Home) bool {
	was.Remote, now.Remote = "", ""
	return was.same(now) || !tree.IsDir(c.head.fsys, was.Entry) && !tree.IsDir(c.base.fsys, now.Entry)
}

func (h Home) same(other Home) bool {
	switch {
	case h.Remote != other.Remote:
		return false
	case h.Entry == other.Entry || h.Remote != "":
		return true
	case h.Bootstrapped && other.Bootstrapped:
		return false
	}
	a, b := environment(h.Entry), environment(other.Entry)
	return a == b || a == "" || b == ""
}

var (
	environmentFolder = regexp.MustCompile(`(?:^|/)(?:clusters?|overlays?|envs?|environments?)/([^/]+)`)
	environmentWord   = regexp.MustCompile(`(?:^|[-_/])(dev|development|test|testing|qa|uat|stage|staging|preprod|prod|production)(?:$|[-_/])`)
)

// environment returns the part of a path that by custom names a cluster, or "".
func environment(dir string) string {
	for _, pattern := range []*regexp.Regexp{environmentFolder, environmentWord} {
		if match := pattern.FindStringSubmatch(strings.ToLower(dir)); match != nil {
			return match[1]
		}
	}
	return ""
}

// stage returns the start of a word such as "production" in a path, which "prod" shares, or "".
func stage(dir string) string {
	word := strings.Trim(environmentWord.FindString(strings.ToLower(dir)), "-_/")
	return word[:min(3, len(word))]
}
