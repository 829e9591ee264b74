package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
)

// bootstrapName is what "flux bootstrap" calls the source of the repository that it runs from.
const bootstrapName = "flux-system"

// maxSourceDepth ends a cycle of sources that include each other.
const maxSourceDepth = 8

type sourceRef kustomizev1.CrossNamespaceSourceReference

// id returns the source that an object in a namespace means.
func (r sourceRef) id(namespace string) manifest.ID {
	kind := schema.GroupKind{Group: sourceGroup, Kind: r.Kind}
	return manifest.ID{GroupKind: kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// A location is where the files of a folder in a source's artifact come from.
type location struct {
	From fetch.Ref
	// Path is empty if the files are unknown.
	Path     string
	Artifact *deployer.Artifact
	// OwnURL is set if the source is the one that the cluster was bootstrapped from.
	OwnURL string
	// Branch is the one of this repository that the source follows, if it names one.
	Branch  string
	Remarks []string
	// Definition is the spec of a source whose files are unknown.
	Definition map[string]any
}

// locate follows a folder of a source to its files. An error is a clause that says why they are unknown.
func locate(ctx context.Context, env deployer.Environment, id manifest.ID, dir string) (location, error) {
	return locator{env: env}.locate(ctx, id, cleanPath(dir))
}

type locator struct {
	env   deployer.Environment
	depth int
}

func (l locator) locate(ctx context.Context, id manifest.ID, dir string) (location, error) {
	l.depth++
	switch {
	case l.depth > maxSourceDepth:
		return location{}, fmt.Errorf("its source %s includes itself", id)
	case id.GroupKind == externalArtifactKind:
		return l.generated(ctx, id, dir)
	}
	isBootstrap := id.Name == bootstrapName && (id.GroupKind == gitRepositoryKind || holds(ctx, l.env, dir))
	source, err := l.env.Find(ctx, id)
	switch {
	case err == nil:
		return l.read(ctx, source.Object, dir, isBootstrap)
	case errors.Is(err, deployer.ErrMissing) && !isBootstrap:
		return location{}, fmt.Errorf("its source %s does not exist", id)
	case manifest.HasVariable(dir):
		return location{}, errUnknownPath
	case isBootstrap, id.GroupKind == gitRepositoryKind && holds(ctx, l.env, dir):
		return location{Path: dir, Artifact: &deployer.Artifact{}}, nil
	}
	return location{}, fmt.Errorf("its source %s is not in the repository", id)
}

var errUnknownPath = errors.New("its path has a variable whose value is unknown")

// read locates a folder in a source object. A bootstrap source is this repository, or is published from it.
func (l locator) read(ctx context.Context, source *manifest.Object, dir string, isBootstrap bool) (location, error) {
	at := location{Path: dir, Artifact: &deployer.Artifact{Ignore: manifest.String(source.Object, "spec", "ignore")}}
	if manifest.Field(source.Object, "spec", "suspend") == true {
		at.Remarks = []string{suspendedRemark(source.GetKind())}
	}
	unknown := location{Definition: definition(source)}
	switch kind := manifest.KindOf(source); {
	case manifest.HasVariable(dir):
		return unknown, errUnknownPath
	case kind == gitRepositoryKind:
		return l.readGit(ctx, source, at, isBootstrap)
	case isBootstrap:
		return at, nil
	case kind != ociRepositoryKind:
		return unknown, fmt.Errorf("its source %s is of a kind that is not downloaded", manifest.IDOf(source))
	}
	at.From = ociRef(source)
	return withKnownAddress(at, source)
}

// gitRevision picks among the fields of spec.ref in source-controller's order.
func gitRevision(ref sourcev1.GitRepositoryRef) deployer.Revision {
	switch {
	case ref.Commit != "":
		return deployer.Revision{Pinned: ref.Commit}
	case strings.HasPrefix(ref.Name, "refs/heads/"):
		return deployer.Revision{Branch: strings.TrimPrefix(ref.Name, "refs/heads/")}
	case strings.HasPrefix(ref.Name, "refs/tags/"):
		return deployer.Revision{Pinned: strings.TrimPrefix(ref.Name, "refs/tags/")}
	case ref.Name != "":
		return deployer.Revision{Name: ref.Name}
	case ref.SemVer != "":
		return deployer.Revision{Range: ref.SemVer}
	case ref.Tag != "":
		return deployer.Revision{Pinned: ref.Tag}
	}
	return deployer.Revision{Branch: cmp.Or(ref.Branch, "master")}
}

func (l locator) readGit(ctx context.Context, source *manifest.Object, at location, isBootstrap bool) (location, error) {
	id := manifest.IDOf(source)
	// The dry run of the source itself reports a field of the wrong type.
	spec, _ := decodeSpec[sourcev1.GitRepositorySpec](source)
	var included []copied
	for _, include := range spec.Include {
		from := manifest.ID{GroupKind: gitRepositoryKind, Namespace: id.Namespace, Name: include.GitRepositoryRef.Name}
		included = append(included, copied{source: from, from: cleanPath(include.GetFromPath()), to: cleanPath(include.GetToPath())})
	}
	if slices.ContainsFunc(included, func(c copied) bool { return tree.Within(at.Path, c.to) }) {
		return l.follow(ctx, id, append([]copied{{source: id, from: ".", to: "."}}, included...), at.Path)
	}
	overlaps := func(dir string) bool { return overlap(at.Path, cleanPath(dir)) }
	if len(spec.SparseCheckout) > 0 && !slices.ContainsFunc(spec.SparseCheckout, overlaps) {
		return location{Definition: definition(source)}, fmt.Errorf("its path is outside the sparseCheckout of %s", id)
	}

	revision := gitRevision(*deployer.OrZero(spec.Reference))
	switch {
	case !isBootstrap:
		at.From = l.env.Git(ctx, spec.URL, revision, at.Path)
	case revision.Pinned != "" || revision.Range != "":
		at.OwnURL = spec.URL
		at.From = l.env.Git(ctx, "", revision, at.Path)
	default:
		at.OwnURL = spec.URL
	}
	at.From.ThreePartTags = at.From.Version != ""
	if at.From == (fetch.Ref{}) && !manifest.HasVariable(revision.Branch) {
		at.Branch = revision.Branch
	}
	if l.readsAny(ctx, at, at.Path, included) {
		at.Definition = definition(source)
		return at, errCombined(id)
	}
	return withKnownAddress(at, source)
}

// ociRef returns the artifact that an OCIRepository follows: a digest comes before a range, and that before a tag.
func ociRef(source *manifest.Object) fetch.Ref {
	// The dry run of the source itself reports a field of the wrong type.
	spec, _ := decodeSpec[sourcev1.OCIRepositorySpec](source)
	ref := fetch.Ref{Kind: fetch.OCI, URL: spec.URL, MediaType: deployer.OrZero(spec.LayerSelector).MediaType, FirstLayer: true, PlainHTTP: spec.Insecure}
	switch wanted := deployer.OrZero(spec.Reference); {
	case wanted.Digest != "":
		ref.Revision = wanted.Digest
	case wanted.SemVer != "":
		ref.Version = wanted.SemVer
		ref.VersionFilter = wanted.SemverFilter
	default:
		ref.Revision = cmp.Or(wanted.Tag, "latest")
	}
	return ref
}

// withKnownAddress keeps an address that still has a variable in it from being downloaded.
func withKnownAddress(at location, source *manifest.Object) (location, error) {
	if !manifest.HasVariable(at.From.URL + at.From.Revision + at.From.Version) {
		return at, nil
	}
	err := fmt.Errorf("its source %s has a variable whose value is unknown", manifest.IDOf(source))
	return location{Definition: definition(source)}, err
}

// holds reports whether this repository has a folder. Any repository has a top folder, so that one proves nothing.
func holds(ctx context.Context, env deployer.Environment, dir string) bool {
	files, err := env.Open(ctx, fetch.Ref{})
	return err == nil && dir != "." && tree.IsDir(files, dir)
}

// cleanPath keeps a path inside the artifact, as Flux does.
func cleanPath(name string) string { return path.Join(".", path.Clean("/"+name)) }
