package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxPack bounds the compressed size of a commit's files.
const maxPack = 256 << 20

var shortCommitID = regexp.MustCompile(`^[0-9a-f]{7,39}$`)

// connectionSettings say how to reach a server, and hold no login for it.
var connectionSettings = []string{
	"http.proxy", "http.proxyauthmethod", "http.sslbackend", "http.sslcainfo", "http.sslcapath", "http.sslverify",
}

// A Clone is a bare repository that takes single revisions of another one. Nothing is checked out.
type Clone struct{ Repo *Repo }

// A Remote says how to reach another repository.
type Remote struct {
	URL string
	// Anonymous keeps the user's credentials away: helpers, headers, certificates and .netrc.
	Anonymous bool
	// Config holds more settings, as key=value.
	Config []string
}

// NewClone makes a repository in an empty folder.
func NewClone(ctx context.Context, dir string) (Clone, error) {
	repo := &Repo{program: program{Root: dir, env: append(withoutRepository(os.Environ()), "GIT_DIR="+dir)}}
	_, err := repo.run(ctx, "init", "--quiet", "--bare", "--template=")
	return Clone{repo}, err
}

// Rewrites reports whether the user's insteadOf settings send a URL elsewhere.
func (c Clone) Rewrites(ctx context.Context, url string) bool {
	out, _ := c.Repo.run(ctx, "ls-remote", "--get-url", "--", url)
	return strings.TrimSpace(out) != url
}

// Refs maps the full names of a remote's refs that match patterns to their commits.
func (c Clone) Refs(ctx context.Context, remote Remote, patterns ...string) (map[string]string, error) {
	out, err := c.connect(ctx, remote).run(ctx, append([]string{"ls-remote", "--", remote.URL}, patterns...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		refs[strings.TrimSuffix(name, "^{}")] = id // An annotated tag's commit follows the tag.
	}
	return refs, err
}

// Fetch downloads a branch, tag or commit, and returns the commit.
func (c Clone) Fetch(ctx context.Context, remote Remote, revision string) (string, error) {
	if err := CheckRevision(revision); err != nil {
		return "", err
	}
	repo := c.connect(ctx, remote)
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"}
	_, err := repo.run(ctx, append(fetch, "--depth=1", "--", remote.URL, revision)...)
	if err == nil {
		return repo.Resolve(ctx, "FETCH_HEAD")
	}
	if !shortCommitID.MatchString(revision) {
		return "", err
	}
	// A server does not look up the start of a commit's ID.
	_, err = repo.run(ctx, append(fetch, "--", remote.URL, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")...)
	if err != nil {
		return "", err
	}
	commit, err := repo.Resolve(ctx, revision)
	if err != nil {
		return "", fmt.Errorf("it has no branch, tag or commit %s", revision)
	}
	return commit, nil
}

// CheckRevision refuses what Git would read as an option or a refspec.
func CheckRevision(revision string) error {
	if revision == "" || strings.ContainsAny(revision[:1], "-+") || strings.ContainsAny(revision, ":*^ \n") {
		return fmt.Errorf("%q is not a branch, tag or commit", revision)
	}
	return nil
}

// Pack returns a commit and its files, without its history, as a Git pack.
func (c Clone) Pack(ctx context.Context, commit string) ([]byte, error) {
	usage, err := c.Repo.run(ctx, "rev-list", "--objects", "--no-walk", "--disk-usage", "--end-of-options", commit)
	if err != nil {
		return nil, err
	}
	if size, _ := strconv.Atoi(strings.TrimSpace(usage)); size > maxPack {
		return nil, fmt.Errorf("the repository is larger than the limit of %d MiB", maxPack>>20)
	}
	objects, err := c.Repo.run(ctx, "rev-list", "--objects", "--no-walk", "--end-of-options", commit)
	if err != nil {
		return nil, err
	}
	return c.Repo.pipe(ctx, strings.NewReader(objects), "pack-objects", "--quiet", "--stdout", "--window=0", "--delta-base-offset")
}

// Unpack adds the objects of a pack.
func (c Clone) Unpack(ctx context.Context, pack []byte) error {
	_, err := c.Repo.pipe(ctx, bytes.NewReader(pack), "index-pack", "--stdin")
	return err
}

// connect returns the repository with the environment for talking to a remote.
func (c Clone) connect(ctx context.Context, remote Remote) *Repo {
	if !remote.Anonymous {
		return c.Repo.with(remote.Config...)
	}
	var config []string
	out, _ := c.Repo.run(ctx, "config", "--get-urlmatch", "http", remote.URL) // Git fails when there is none.
	for line := range strings.Lines(out) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if slices.Contains(connectionSettings, key) {
			config = append(config, key+"="+value)
		}
	}
	env := without(c.Repo.env, "GIT_CONFIG", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_SSL_CERT", "GIT_SSL_KEY", "NETRC", "XDG_CONFIG_HOME")
	stranger := &Repo{program: program{Root: c.Repo.Root, env: append(env, "HOME="+c.Repo.Root, "GIT_CONFIG_NOSYSTEM=1")}}
	return stranger.with(append(config, remote.Config...)...)
}
