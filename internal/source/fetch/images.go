package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/org/diffbot/internal/once"
)

const imageTypes = manifestTypes + "," + types.DockerManifestSchema1Signed + "," + types.DockerManifestSchema1

// An Image is a container image. Two spellings of one image are equal.
type Image struct {
	Repository name.Repository
	// Version is the digest if the reference has one, as the tag then has no say, and else the tag.
	Version string
}

// ParseImage reads a reference as a container runtime does. It returns false for any other text.
func ParseImage(text string) (Image, bool) {
	reference, err := name.ParseReference(text)
	if err != nil || strings.HasSuffix(text, ":") {
		return Image{}, false
	}
	server, path := reference.Context().Registry, reference.Context().RepositoryStr()
	host := (&url.URL{Host: server.RegistryStr()}).Hostname()
	isValid := hostName.MatchString(host) && repositoryPath.MatchString(path) && tagOrDigest.MatchString(reference.Identifier())
	server, err = name.NewRegistry(server.RegistryStr())
	return Image{server.Repo(path), reference.Identifier()}, isValid && err == nil
}

// An Absence is the proof that an image does not exist. A 404 alone is none, since a registry also gives
// that for a repository which it hides. So this says how the registry showed the repository.
type Absence struct {
	// Served is the base's tag or digest, which it serves. It is empty if it listed the tags.
	Served string
}

// Registries asks whether images exist. It keeps nothing beyond the run, since an image that is missing may
// be pushed a minute later, and it does not try again after a server error. It is safe for concurrent use.
type Registries struct {
	fetcher  *client
	answered atomic.Bool
	sessions once.Map[session, registry]
	probes   once.Map[probe, bool]
}

type session struct {
	repository name.Repository
	loggedIn   bool
}

type probe struct {
	session
	version string
}

var errNoLogin = errors.New("no login is stored for it")

// Registries returns a client for images, with the fetcher's guard and logins.
func (f *Fetcher) Registries() *Registries { return &Registries{fetcher: f.client} }

// Answered reports whether any registry has answered so far.
func (r *Registries) Answered() bool { return r.answered.Load() }

// RoundTrip implements [http.RoundTripper].
func (r *Registries) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.fetcher.guard.RoundTrip(request)
	if err == nil {
		r.answered.Store(true)
	}
	return response, err
}

// Missing returns the proof that an image does not exist, or nil if it does. An error means that neither is
// known. former is the version that was in use so far, which the registry must then serve, or is empty.
func (r *Registries) Missing(ctx context.Context, image Image, former string) (*Absence, error) {
	absence, err := r.missingIn(ctx, session{repository: image.Repository}, image.Version, former)
	exists := absence == nil && err == nil
	if exists || unavailable(err) {
		return nil, err
	}
	// A login may be shown more than a stranger is.
	private, loginErr := r.missingIn(ctx, session{image.Repository, true}, image.Version, former)
	if loginErr != nil {
		return absence, err
	}
	return private, nil
}

func (r *Registries) missingIn(ctx context.Context, s session, version, former string) (*Absence, error) {
	server, err := r.sessions.Get(s, func() (registry, error) { return r.open(ctx, s) })
	if err != nil {
		return nil, err
	}
	serves := func(version string) (bool, error) {
		return r.probes.Get(probe{s, version}, func() (bool, error) { return server.serves(ctx, version) })
	}
	if exists, err := serves(version); exists || err != nil {
		return nil, err
	}
	if former == "" {
		tags := server.firstTags(ctx)
		if slices.Contains(tags, version) {
			return nil, nil
		}
		if len(tags) > 0 {
			return &Absence{}, nil
		}
		return nil, errors.New("the registry neither serves it nor lists any tags, so it may hide the repository")
	}
	shown, err := serves(former)
	switch {
	case err != nil:
		return nil, err
	case !shown:
		return nil, fmt.Errorf("the registry serves neither it nor %s, so it may hide the repository", former)
	}
	return &Absence{Served: former}, nil
}

func (r *Registries) open(ctx context.Context, s session) (registry, error) {
	login := authn.Anonymous
	if s.loggedIn {
		stored, err := r.fetcher.logins.forRegistry(ctx, s.repository)
		if err != nil || stored == authn.Anonymous {
			return registry{}, errNoLogin
		}
		login = stored
	}
	authorized, err := transport.NewWithContext(ctx, s.repository.Registry, login, r, []string{s.repository.Scope(transport.PullScope)})
	if err != nil {
		return registry{}, cause(err)
	}
	return registry{r.fetcher, &http.Client{Transport: authorized}, s.repository}, nil
}

// serves reports whether the repository has a manifest. It asks with HEAD, which Docker Hub does not count as a pull.
func (r registry) serves(ctx context.Context, version string) (bool, error) {
	target := r.url("manifests", version)
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, target.String(), nil)
	if err != nil {
		return false, errBadURL
	}
	request.Header.Set("Accept", string(imageTypes))
	response, err := r.client.Do(request)
	if err != nil {
		return false, cause(err)
	}
	_ = response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return true, nil
	case http.StatusNotFound:
		// A proxy may answer HEAD from its cache alone, and fetch the image for a GET.
		_, err = r.fetcher.get(ctx, r.client, target, request.Header)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return err == nil, err
	}
	return false, statusError(response.StatusCode)
}

// firstTags returns the first page of the repository's tags, or none if the registry does not list them.
func (r registry) firstTags(ctx context.Context) []string {
	target := r.url("tags", "list")
	target.RawQuery = "n=100"
	var list struct{ Tags []string }
	got, err := r.fetcher.get(ctx, r.client, target, nil)
	if err != nil || json.Unmarshal(got.body, &list) != nil {
		return nil
	}
	return list.Tags
}
