package kustomize

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
)

// A Remote is a folder in another Git repository.
type Remote struct{ URL, Revision, Dir string }

var remoteHost = regexp.MustCompile(`^(?i)(?:git::)?((?:https?|ssh)://[^/]+/|file://|[a-z][a-z0-9-]*@[^/:]+[:/]|github\.com[:/])`)

// IsRemote reports whether an entry is a URL of any kind.
func IsRemote(entry string) bool { return remoteHost.MatchString(entry) }

// ParseRemote reads the URL of a remote base. kustomize's own parser is internal to it.
// It reports false for a local path and for the URL of a single file.
func ParseRemote(entry string) (Remote, bool) {
	match := remoteHost.FindStringSubmatch(entry)
	if match == nil {
		return Remote{}, false
	}
	host := match[1]
	rest, rawQuery, _ := strings.Cut(entry[len(match[0]):], "?")
	query, _ := url.ParseQuery(rawQuery)
	if strings.HasPrefix(strings.ToLower(host), "github.com") {
		host = "https://github.com/"
	} else if !strings.Contains(host, "://") {
		host = host[:len(host)-1] + ":"
	}
	looksLikeFile := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(rest))
	if strings.HasPrefix(strings.ToLower(host), "http") && looksLikeFile {
		return Remote{}, false
	}
	repository, dir := splitRepository(rest)
	return Remote{host + repository, cmp.Or(query.Get("ref"), query.Get("version"), "HEAD"), path.Clean("./" + dir)}, true
}

// splitRepository finds where the repository's path ends: at a marker, or else after two segments.
func splitRepository(rest string) (repository, dir string) {
	if before, after, found := strings.Cut(rest, "_git/"); found {
		name, dir, _ := strings.Cut(after, "/")
		return before + "_git/" + name, dir
	}
	if repository, dir, found := strings.Cut(rest, "//"); found {
		return repository, dir
	}
	if repository, dir, found := strings.Cut(rest, ".git"); found {
		return repository + ".git", dir
	}
	if parts := strings.SplitN(rest, "/", 3); len(parts) == 3 {
		return parts[0] + "/" + parts[1], parts[2]
	}
	return rest, ""
}

// mountRemotes has the parent fetch each remote base, and turns its entry into a local path.
func mountRemotes(l *layout, f *folder) error {
	for _, entries := range slices.Concat(Includes(f.k), Plugins(f.k)) {
		for i, entry := range entries {
			remote, isRemote := ParseRemote(entry)
			if !isRemote || isManifestURL(l, entry, remote) {
				continue
			}
			dir, err := mount(l, remote)
			if err != nil {
				return l.errorOn(f.path, entry, fmt.Sprintf("remote base %s: %v", entry, err))
			}
			l.remotes[dir.tree] = entry
			entries[i], _ = filepath.Rel(f.path.dir().virtual(), dir.virtual())
		}
	}
	return nil
}

// isManifestURL reports whether what looks like a repository is a single file after all, which kustomize downloads.
func isManifestURL(l *layout, entry string, remote Remote) bool {
	if !strings.HasPrefix(entry, "http") || remote.Revision != "HEAD" || strings.Contains(remote.URL, ".git") {
		return false
	}
	content, _ := l.parent.Download(entry)
	objects, _ := manifest.Decode(content)
	return len(objects) > 0
}

func mount(l *layout, remote Remote) (place, error) {
	if strings.HasPrefix(strings.ToLower(remote.URL), "file:") {
		return place{}, tree.ErrOutside
	}
	files, err := l.parent.Mount(fetch.Ref{Kind: fetch.Git, URL: remote.URL, Revision: remote.Revision})
	if err != nil {
		return place{}, err
	}
	if !tree.IsDir(files, remote.Dir) {
		return place{}, fmt.Errorf("it has no folder %s", remote.Dir)
	}
	return place{files.Index(), remote.Dir}, nil
}
