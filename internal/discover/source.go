package discover

import (
	"errors"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/tree"
)

// bootstrapName is what "flux bootstrap" calls the source of the repository that it runs from.
const bootstrapName = "flux-system"

func isSource(o *manifest.Object) bool {
	group := manifest.KindOf(o).Group
	return strings.HasSuffix(group, ".fluxcd.io") && (o.GetKind() == "GitRepository" || o.GetKind() == "ArtifactGenerator")
}

// deployedRoot returns the root that a deployer object names, or nil if it is in another repository.
// sources are Flux's, the likeliest first.
func (r *revision) deployedRoot(o *manifest.Object, sources []*manifest.Object, home Home) *Root {
	// A field of the wrong type is for the root's build to report. It must not make the root vanish.
	spec, _ := deployer.Parse(o)
	dir, belongs := path.Clean("./"+spec.Source.Path), unsure
	switch ref := spec.Source.Ref; {
	case spec.Build.Tool == deployer.ArgoCD && spec.Source.Path != "":
		belongs = r.ownsURL(spec.Source.URL, sources)
	case ref.Kind == "GitRepository":
		belongs = r.ownsSource(ref, sources)
	case ref.Kind == "OCIRepository" && ref.Name == bootstrapName:
	case ref.Kind == "ExternalArtifact":
		dir, belongs = r.unpackArtifact(ref, dir, sources)
	default:
		belongs = foreign
	}
	exists := tree.IsDir(r.fsys, dir)
	// Any repository has a top folder, so that one proves nothing.
	plausible := (exists || tree.IsDir(r.other.fsys, dir)) && (dir != "." || belongs == namesake)
	if belongs == foreign || belongs != own && !plausible || strings.ContainsAny(dir, "{$") {
		return nil
	}
	var brokenOverride string
	if spec.Build.Tool == deployer.ArgoCD {
		o, brokenOverride = r.withOverrides(o, dir)
		spec, _ = deployer.Parse(o)
	}
	home.Remote = spec.Cluster
	root := &Root{Path: dir, Deployer: o, Spec: spec, Missing: !exists, home: home}
	switch {
	case brokenOverride != "":
		root.Unrendered = brokenOverride + " is not a valid override"
	case spec.Build.Plugin:
		root.Unrendered = "Argo CD builds it with a plugin, which was not run"
	case spec.Build.Tool == deployer.ArgoCD && r.isChart(dir) && (kustomize.Find(r.fsys, dir) == "" || deployer.RendersChart(o)):
		root.Unrendered = "it is a Helm chart, which was not rendered"
	}
	return root
}

// A belonging says whether a source is this repository.
type belonging int

const (
	unsure belonging = iota
	own
	// A namesake has another owner. It may be a fork or a mirror.
	namesake
	foreign
)

func findSource(ref manifest.ID, sources []*manifest.Object) *manifest.Object {
	for _, source := range sources {
		sameNamespace := source.GetNamespace() == ref.Namespace || source.GetNamespace() == "" || ref.Namespace == ""
		if source.GetKind() == ref.Kind && source.GetName() == ref.Name && sameNamespace {
			return source
		}
	}
	return nil
}

func (r *revision) ownsSource(ref manifest.ID, sources []*manifest.Object) belonging {
	if ref.Name == bootstrapName {
		return own
	}
	if source := findSource(ref, sources); source != nil {
		return r.ownsURL(manifest.String(source.Object, "spec", "url"), sources)
	}
	return unsure
}

func (r *revision) ownsURL(url string, sources []*manifest.Object) belonging {
	known := slices.DeleteFunc(slices.Clone(r.change.remotes), func(remote string) bool {
		return !kustomize.IsRemote(remote) || strings.HasPrefix(remote, "file:")
	})
	if bootstrap := findSource(manifest.ID{GroupKind: gitRepository, Name: bootstrapName}, sources); bootstrap != nil {
		known = append(known, manifest.String(bootstrap.Object, "spec", "url"))
	}
	sameLast := func(segments int) bool {
		return slices.ContainsFunc(slices.Concat(known, r.change.remotes), func(remote string) bool {
			return slices.Equal(lastSegments(remote, segments), lastSegments(url, segments))
		})
	}
	switch {
	case sameLast(2):
		return own
	case sameLast(1):
		return namesake
	case len(known) == 0 || url == "" || strings.ContainsAny(url, "{$"):
		return unsure
	}
	return foreign
}

// lastSegments returns the end of a repository's URL: its name, and before that its owner.
func lastSegments(url string, count int) []string {
	url = strings.TrimSuffix(strings.ToLower(strings.TrimRight(url, "/")), ".git")
	segments := strings.Split(strings.ReplaceAll(url, ":", "/"), "/")
	return segments[max(0, len(segments)-count):]
}

// unpackArtifact follows a folder of a generated artifact back to where it was copied from.
func (r *revision) unpackArtifact(ref manifest.ID, dir string, sources []*manifest.Object) (string, belonging) {
	for _, generator := range sources {
		for _, artifact := range manifest.Maps(generator.Object, "spec", "artifacts") {
			for _, step := range manifest.Maps(artifact, "copy") {
				alias, from, _ := strings.Cut(strings.TrimPrefix(manifest.String(step, "from"), "@"), "/")
				to := path.Clean("./" + strings.TrimPrefix(manifest.String(step, "to"), "@artifact"))
				from, contents := strings.CutSuffix(from, "**")
				if !contents {
					to = path.Join(to, path.Base(from))
				}
				if artifact["name"] != ref.Name || !tree.Within(dir, to) {
					continue
				}
				for _, source := range manifest.Maps(generator.Object, "spec", "sources") {
					if source["alias"] == alias && source["kind"] == gitRepository.Kind {
						inside := strings.TrimPrefix("/"+dir, path.Clean("/"+to))
						return path.Join(".", from, inside), r.ownsSource(manifest.ID{GroupKind: gitRepository, Name: manifest.String(source, "name")}, sources)
					}
				}
			}
		}
	}
	return dir, foreign
}

var gitRepository = schema.GroupKind{Group: deployer.SourceGroup, Kind: "GitRepository"}

// plainRoot returns a path as a root that no known deployer names, or nil if it does not exist.
func (r *revision) plainRoot(name string) *Root {
	if _, _, err := tree.Resolve(r.fsys, name, nil); errors.Is(err, tree.ErrMissing) {
		return nil
	}
	// Where Flux is in use, it may be deployed from elsewhere: with variables, and no load restrictions.
	usesFlux := r.scan().usesFlux || r.other.scan().usesFlux
	return &Root{Path: name, MoreVariables: usesFlux, LoadAnywhere: usesFlux, home: Home{Entry: name}}
}
