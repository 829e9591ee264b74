package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/source/git"
)

const (
	advertisement = "/info/refs"
	uploadPack    = "service=git-upload-pack"

	anonymously = true
	withLogin   = false
)

var (
	scpLike = regexp.MustCompile(`^(\w[\w.-]*@)?(\w[\w.-]*):([^:/].*|/[^/].*)$`)

	errNoLogins = errors.New("it needs a login, and this run may use none")
)

// A gitSource is a Git repository that is being fetched.
type gitSource struct {
	guard *guard
	clone git.Clone
	ref   Ref
	// cached is what the ref resolved to in an earlier run, or nil.
	cached *archive
}

// fetchGit first tries without the user's credentials, so that what is public may be cached.
func (c *client) fetchGit(ctx context.Context, ref Ref, cached *archive) (archive, error) {
	target, err := parseGitURL(ref.URL)
	if err != nil {
		return archive{}, err
	}
	if err := git.CheckRevision(cmp.Or(ref.Revision, "HEAD")); err != nil {
		return archive{}, err
	}
	dir, err := os.MkdirTemp("", "diffbot-fetch-")
	if err != nil {
		return archive{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	clone, err := git.NewClone(ctx, dir)
	if err != nil {
		return archive{}, err
	}
	source := gitSource{c.guard, clone, ref, cached}
	overSSH := target.Scheme == "ssh"
	switch {
	case overSSH && c.logins.off:
		return archive{}, errNoLogins
	case overSSH || !c.logins.off && clone.Rewrites(ctx, ref.URL):
		return source.fetch(ctx, ref.URL, withLogin)
	}
	fetched, failure := source.fetch(ctx, ref.URL, anonymously)
	noLoginHelps := target.Scheme == "git" || errors.Is(failure, errLinkLocal) || isNotFound(failure)
	if failure == nil || noLoginHelps {
		return fetched, failure
	}
	return c.retryGit(ctx, source, target, failure)
}

// retryGit asks an HTTP server why Git failed, which Git tells only in words: the repository may have moved or need a login.
func (c *client) retryGit(ctx context.Context, source gitSource, target *url.URL, failure error) (archive, error) {
	address, status, unreached := c.locate(ctx, target)
	switch {
	case errors.Is(unreached, errLinkLocal):
		return archive{}, unreached
	case c.guard.wasSilent(target) != nil || status.temporary():
		return archive{}, &downError{failure}
	case status == http.StatusOK: // It has moved, or locate has waited out a rate limit.
		return source.fetch(ctx, address, anonymously)
	case !c.logins.off:
		// Git's own settings may reach a server that locate could not, such as one that wants a client certificate.
		var fetched archive
		fetched, failure = source.fetch(ctx, cmp.Or(address, source.ref.URL), withLogin)
		if failure == nil || isNotFound(failure) {
			return fetched, failure
		}
	}
	if unreached != nil {
		return archive{}, &downError{failure}
	}
	return archive{}, fmt.Errorf("%w (without a login: %s)", failure, status.Error())
}

// locate follows the redirects that Git may not, and returns the repository's URL and the status for a stranger.
func (c *client) locate(ctx context.Context, repository *url.URL) (string, statusError, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, repository.String()+advertisement+"?"+uploadPack, nil)
	if err != nil {
		return "", 0, errBadURL
	}
	request.Header.Set("User-Agent", "git/diffbot") // Some hosts redirect other clients to a web page.
	response, err := (&http.Client{Transport: c.transport}).Do(request)
	if err != nil {
		return "", 0, downloadError(err)
	}
	_ = response.Body.Close()
	address, found := strings.CutSuffix(response.Request.URL.String(), advertisement+"?"+uploadPack)
	if !found {
		return repository.String(), http.StatusUnauthorized, nil // It led to a page for signing in.
	}
	return address, statusError(response.StatusCode), nil
}

// parseGitURL accepts only repositories on a server: a path or a remote helper would reach into this machine.
func parseGitURL(address string) (*url.URL, error) {
	if parts := scpLike.FindStringSubmatch(address); parts != nil && parts[2] != "file" {
		return &url.URL{Scheme: "ssh", Host: parts[2]}, nil
	}
	target, err := url.Parse(address)
	hasKnownScheme := err == nil && defaultPorts[target.Scheme] != "" && strings.HasPrefix(address, target.Scheme)
	if !hasKnownScheme || target.Host == "" {
		return nil, errors.New("it is not the HTTP, SSH or Git URL of a repository")
	}
	return target, nil
}

// fetch makes one attempt.
func (s gitSource) fetch(ctx context.Context, address string, anonymous bool) (archive, error) {
	target, err := parseGitURL(address)
	if err != nil {
		return archive{}, err
	}
	config, err := s.confine(ctx, target)
	if err != nil {
		return archive{}, err
	}
	fetched, err := s.download(ctx, git.Remote{URL: address, Anonymous: anonymous, Config: config})
	if errors.Is(err, errTooSlow) {
		return archive{}, s.guard.failed(target, err)
	}
	if isNotFound(err) {
		return archive{}, err
	}
	if err != nil {
		return archive{}, errors.New(Redact(err.Error()))
	}
	fetched.private = !anonymous || holdsLogin(target) || Redact(s.ref.URL) != s.ref.URL
	return fetched, nil
}

// confine checks a host, and returns the settings that keep Git to the addresses that were checked.
func (s gitSource) confine(ctx context.Context, target *url.URL) ([]string, error) {
	if err := s.guard.wasSilent(target); err != nil {
		return nil, err
	}
	addresses, err := s.guard.check(ctx, target)
	if err != nil {
		return nil, err
	}
	config := []string{
		"http.followRedirects=false",
		"http.lowSpeedLimit=1",
		fmt.Sprintf("http.lowSpeedTime=%.0f", answerLimit.Seconds()),
	}
	var checked []string
	for _, address := range addresses {
		if address.Is4() {
			checked = append(checked, address.String())
		} else {
			checked = append(checked, "["+address.String()+"]")
		}
	}
	if len(checked) > 0 && hostName.MatchString(target.Hostname()) {
		config = append(config, fmt.Sprintf("http.curloptResolve=%s:%s:%s", target.Hostname(), port(target), strings.Join(checked, ",")))
	}
	return config, nil
}

func (s gitSource) download(ctx context.Context, remote git.Remote) (archive, error) {
	revision, commit, err := s.resolve(ctx, remote)
	if err != nil {
		return archive{}, err
	}
	if s.cached != nil && s.cached.Version == commit {
		return *s.cached, nil
	}
	commit, err = s.clone.Fetch(ctx, remote, revision)
	if err != nil && s.lacks(ctx, remote, revision) {
		return archive{}, &NotFoundError{fmt.Errorf("the repository has no branch or tag %s", strings.TrimPrefix(revision, "refs/heads/"))}
	}
	if err != nil {
		return archive{}, err
	}
	pack, err := s.clone.Pack(ctx, commit)
	return archive{pin: pin{Version: commit, Digest: commit}, data: pack}, err
}

// lacks reports whether a remote answers, and has no such ref. No list says which commits it has.
func (s gitSource) lacks(ctx context.Context, remote git.Remote, revision string) bool {
	if git.MayBeCommitID(revision) {
		return false
	}
	refs, err := s.clone.Refs(ctx, remote, revision)
	return err == nil && len(refs) == 0
}

// resolve returns the revision to fetch, and its commit where it is worth asking for.
func (s gitSource) resolve(ctx context.Context, remote git.Remote) (revision, commit string, err error) {
	revision = s.ref.Revision
	if revision != "" && s.cached == nil {
		return revision, "", nil
	}
	if revision != "" {
		refs, err := s.clone.Refs(ctx, remote, revision, revision+"^{}")
		return revision, cmp.Or(refs[revision], refs["refs/tags/"+revision], refs["refs/heads/"+revision]), err
	}
	refs, err := s.clone.Refs(ctx, remote, "refs/tags/*")
	if err != nil {
		return "", "", err
	}
	prefix := "refs/tags/" + s.ref.TagPrefix
	var tags []string
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		version, found := strings.CutPrefix(name, prefix)
		if found && (!s.ref.ThreePartTags || hasThreeParts(version)) {
			tags = append(tags, version)
		}
	}
	tag, err := highest(tags, s.ref.Version)
	return prefix + tag, refs[prefix+tag], err
}

// openPack serves a commit from a temporary repository, which lasts until the Fetcher is closed.
func (f *Fetcher) openPack(ctx context.Context, from archive) (fs.FS, error) {
	dir, err := os.MkdirTemp("", "diffbot-remote-")
	if err != nil {
		return nil, err
	}
	defer f.atClose(func() { _ = os.RemoveAll(dir) }) // Not while Git still writes there.
	clone, err := git.NewClone(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := clone.Unpack(ctx, from.data); err != nil {
		return nil, err
	}
	files, err := clone.Repo.Tree(f.life, from.Version)
	if err != nil {
		return nil, err
	}
	f.atClose(files.Close)
	return files, nil
}

func (f *Fetcher) atClose(cleanup func()) {
	f.running.Go(func() {
		<-f.life.Done()
		cleanup()
	})
}
