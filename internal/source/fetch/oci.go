package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/org/diffbot/internal/source/tree"
)

const (
	ociScheme = "oci://"

	chartConfigType = "application/vnd.cncf.helm.config.v1+json"
	chartLayerType  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	provenanceType  = "application/vnd.cncf.helm.chart.provenance.v1.prov"

	manifestTypes = types.OCIManifestSchema1 + "," + types.DockerManifestSchema2 + "," + types.OCIImageIndex + "," + types.DockerManifestList

	maxTagPages = 200
)

var (
	tagOrDigest    = regexp.MustCompile(`^(\w[\w.-]{0,127}|sha256:[0-9a-f]{64})$`)
	repositoryPath = regexp.MustCompile(`^[a-z0-9][\w.-]*(/[a-z0-9][\w.-]*)*$`)
	nextPage       = regexp.MustCompile(`<([^>]+)>;\s*rel="?next`)
)

// A registry reads one repository of an OCI registry. The library's transport logs in; its client is
// not used, because that refuses redirects to private addresses and quotes responses in its errors.
type registry struct {
	fetcher    *client
	client     *http.Client
	repository name.Repository
}

// fetchOCI first tries without a login, so that what is public may be cached.
func (c *client) fetchOCI(ctx context.Context, ref Ref) (archive, error) {
	repository, err := parseRepository(ref)
	if err != nil {
		return archive{}, errors.New("it is not the URL of an OCI repository")
	}
	public, refusal := c.pull(ctx, repository, authn.Anonymous, ref)
	if status, _ := errors.AsType[statusError](refusal); status < 400 || status >= 500 {
		return public, refusal
	}
	login, err := c.logins.forRegistry(ctx, repository)
	if err != nil {
		return archive{}, fmt.Errorf("%w, and %w", refusal, err)
	}
	if login == authn.Anonymous {
		return archive{}, refusal
	}
	private, err := c.pull(ctx, repository, login, ref)
	private.private = true
	return private, err
}

// parseRepository always takes the first part of the URL for the host, where an image's name would default to Docker Hub.
func parseRepository(ref Ref) (name.Repository, error) {
	host, path, _ := strings.Cut(strings.TrimPrefix(ref.URL, ociScheme), "/")
	options := []name.Option{name.StrictValidation}
	if ref.PlainHTTP {
		options = append(options, name.Insecure)
	}
	server, err := name.NewRegistry(host, options...)
	if err != nil || !repositoryPath.MatchString(path) {
		return name.Repository{}, errBadURL
	}
	return server.Repo(path), nil
}

func (c *client) pull(ctx context.Context, repository name.Repository, login authn.Authenticator, ref Ref) (archive, error) {
	authorized, err := transport.NewWithContext(ctx, repository.Registry, login, c.transport, []string{repository.Scope(transport.PullScope)})
	if err != nil {
		return archive{}, downloadError(err)
	}
	r := registry{c, &http.Client{Transport: authorized}, repository}
	version, content, err := r.resolve(ctx, ref)
	if err != nil {
		return archive{}, err
	}
	manifest, err := r.parse(ctx, content)
	if err != nil {
		return archive{}, err
	}
	layer, err := chooseLayer(manifest, ref)
	if err != nil {
		return archive{}, err
	}
	data, err := r.blob(ctx, layer)
	isChart := layer.MediaType == chartLayerType || manifest.Config.MediaType == chartConfigType
	return archive{pin: pin{Version: version, Digest: digestOf(content), Chart: isChart}, data: data}, err
}

// parse reads a manifest. From an image index, it follows the one for any platform or for linux/amd64, or else the first.
func (r registry) parse(ctx context.Context, content []byte) (*v1.Manifest, error) {
	if index, err := v1.ParseIndexManifest(bytes.NewReader(content)); err == nil && len(index.Manifests) > 0 {
		usual := slices.IndexFunc(index.Manifests, func(child v1.Descriptor) bool {
			return child.Platform == nil || child.Platform.Satisfies(v1.Platform{OS: "linux", Architecture: "amd64"})
		})
		content, err = r.manifest(ctx, "", index.Manifests[max(0, usual)].Digest.String())
		if err != nil {
			return nil, err
		}
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(content))
	if err != nil {
		return nil, errors.New("the registry's answer is not an OCI manifest")
	}
	return manifest, nil
}

// resolve returns the version or tag that a ref means, and its manifest.
func (r registry) resolve(ctx context.Context, ref Ref) (string, []byte, error) {
	if ref.Revision != "" {
		tag, digest, both := strings.Cut(ref.Revision, "@")
		if !both && strings.Contains(tag, ":") {
			tag, digest = "", tag
		}
		content, err := r.manifest(ctx, tag, digest)
		if errors.Is(err, fs.ErrNotExist) {
			err = &NotFoundError{err}
		}
		return tag, content, err
	}
	var notFound error
	if isExact(ref.Version) && ref.VersionFilter == "" {
		content, err := r.manifest(ctx, ref.Version, "")
		if !errors.Is(err, fs.ErrNotExist) {
			return ref.Version, content, err
		}
		notFound = &NotFoundError{err} // The tag may yet be there, spelt with a v.
	}
	version, err := r.highest(ctx, ref)
	if err != nil {
		return "", nil, cmp.Or(notFound, err)
	}
	content, err := r.manifest(ctx, version, "")
	return version, content, err
}

func (r registry) highest(ctx context.Context, ref Ref) (string, error) {
	filter, err := regexp.Compile(ref.VersionFilter)
	if err != nil {
		return "", fmt.Errorf("the filter for tags is invalid: %w", err)
	}
	var versions []string
	target := r.url("tags", "list")
	target.RawQuery = "n=1000"
	for range maxTagPages {
		got, err := r.fetcher.get(ctx, r.client, target, nil)
		if err != nil {
			return "", err
		}
		var list struct{ Tags []string }
		if json.Unmarshal(got.body, &list) != nil {
			return "", errors.New("the registry's answer is not a list of tags")
		}
		for _, tag := range list.Tags {
			if filter.MatchString(tag) && hasThreeParts(tag) {
				versions = append(versions, fromTag(tag))
			}
		}
		link := nextPage.FindStringSubmatch(got.header.Get("Link"))
		if link == nil {
			return highest(versions, ref.Version)
		}
		target, err = target.Parse(link[1])
		if err != nil {
			return "", errors.New("the registry's list of tags links to an invalid URL")
		}
	}
	return "", fmt.Errorf("the registry's list of tags has more than %d pages", maxTagPages)
}

// manifest reads by digest if there is one, and by tag if not.
func (r registry) manifest(ctx context.Context, tag, digest string) ([]byte, error) {
	reference := digest
	if digest == "" {
		reference = toTag(tag)
	}
	if !tagOrDigest.MatchString(reference) {
		return nil, fmt.Errorf("%q is not a tag or a digest", reference)
	}
	accept := http.Header{"Accept": {string(manifestTypes)}}
	got, err := r.fetcher.get(ctx, r.client, r.url("manifests", reference), accept)
	if err == nil && digest != "" && digestOf(got.body) != digest {
		return nil, errDigest
	}
	return got.body, err
}

func (r registry) blob(ctx context.Context, layer v1.Descriptor) ([]byte, error) {
	if layer.Size > tree.MaxFileSize {
		return nil, tree.ErrTooLarge
	}
	digest := layer.Digest.String()
	if data, cached := r.fetcher.cache.get(ctx, digest); cached {
		return data, nil
	}
	got, err := r.fetcher.get(ctx, r.client, r.url("blobs", digest), identityEncoding)
	if err == nil && digestOf(got.body) != digest {
		return nil, errDigest
	}
	return got.body, err
}

func (r registry) url(resource, reference string) *url.URL {
	path := "/v2/" + r.repository.RepositoryStr() + "/" + resource + "/" + reference
	return &url.URL{Scheme: r.repository.Scheme(), Host: r.repository.RegistryStr(), Path: path}
}

// chooseLayer takes the first layer of a media type. Without one, it takes the chart, or else the first of all.
func chooseLayer(manifest *v1.Manifest, ref Ref) (v1.Descriptor, error) {
	mediaType := ref.MediaType
	find := func(wanted string) int {
		return slices.IndexFunc(manifest.Layers, func(layer v1.Descriptor) bool { return string(layer.MediaType) == wanted })
	}
	switch {
	case len(manifest.Layers) == 0:
		return v1.Descriptor{}, errors.New("the artifact has no layer")
	case mediaType == "" && ref.FirstLayer && find(provenanceType) == 0:
		return v1.Descriptor{}, &UnsupportedError{"the deployer takes the artifact's first layer, which is the chart's provenance. " +
			"Set layerSelector.mediaType to " + chartLayerType}
	case mediaType == "" && ref.FirstLayer:
		return manifest.Layers[0], nil
	case mediaType == "":
		return manifest.Layers[max(0, find(chartLayerType))], nil
	case find(mediaType) < 0:
		return v1.Descriptor{}, fmt.Errorf("the artifact has no layer of the type %s", mediaType)
	}
	return manifest.Layers[find(mediaType)], nil
}

// A tag cannot hold a +, so Helm writes it as _.
func toTag(version string) string { return strings.ReplaceAll(version, "+", "_") }
func fromTag(tag string) string   { return strings.ReplaceAll(tag, "_", "+") }
