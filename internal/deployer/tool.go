// Package deployer describes, as data, what a deployer does. The packages flux, argocd and helmfile fill
// it in, so that no stage needs to know how a tool builds or syncs.
//
// A [Tool] reads a deployer object, such as a Flux Kustomization, into an [App]: the [Source] of its
// manifests, its destination, and how it syncs. [Sync.Policy] then says what happens to one object.
package deployer

import (
	"context"
	"errors"
	"io/fs"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

// A Tool is a GitOps tool, such as Flux.
type Tool interface {
	// Kinds returns the kinds that the tool acts on.
	Kinds() Kinds
	// App returns what an object of one of its deployer kinds deploys. A fault is part of the app.
	// It is called for every deployer object, changed or not, so it downloads only what it must.
	App(ctx context.Context, object *manifest.Manifest, env Environment) App
	// Annotated returns a policy with what an object's own annotations for this tool add to it. They count
	// even where no deployer is known, as they would not be there otherwise.
	Annotated(o *manifest.Object, policy Policy) Policy
	// Plain returns how to build a root that no deployer names, in a repository that uses this tool and so
	// may deploy it from elsewhere.
	Plain(ctx context.Context, source Source, env Environment) Source
}

// The reasons why [Environment.Find] has no object.
var (
	// ErrNotInRepository means that only the cluster can have it.
	ErrNotInRepository = errors.New("it is not in the repository")
	// ErrUndecided means that files hold it, but neither a build nor their agreement tells what the cluster gets.
	ErrUndecided = errors.New("the repository does not tell which of its copies is deployed")
	// ErrMissing means that the cluster will lack it: the change removes it, or the change names it
	// and it is a near miss of another object's name.
	ErrMissing = errors.New("it does not exist")
)

// An Environment is what a deployer object can see, at one revision. It is safe for concurrent use.
type Environment interface {
	// Find returns an object of the cluster that the deployer runs in, as it is built. An empty
	// namespace, in the identity or in the object, matches any.
	Find(ctx context.Context, id manifest.ID) (*manifest.Manifest, error)
	// List returns those objects of a kind, in the same cluster, whose file holds a text.
	List(ctx context.Context, kind schema.GroupKind, text string) []*manifest.Manifest
	// Git returns the files that a URL and a revision stand for: the zero value for a branch of the
	// repository under review. dir is the folder that is wanted, whose presence decides in case of doubt.
	Git(ctx context.Context, url string, revision Revision, dir string) fetch.Ref
	// Open returns a set of files. For the zero value it costs nothing and cannot fail.
	Open(ctx context.Context, ref fetch.Ref) (fs.FS, error)
	// Clusters returns those that the configuration lists.
	Clusters() []Cluster
}

// A Revision is what a deployer follows in a Git repository. The zero value is the default branch.
type Revision struct {
	Branch string
	// Pinned is a tag or a commit, and Range a range of tags that are versions.
	Pinned, Range string
	// Name is any of these, where the deployer does not say which.
	Name string
}

// A Cluster is one that is registered with a deployer outside the repository.
type Cluster struct {
	Name        string            `yaml:"name"`
	Server      string            `yaml:"server"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
	// Namespace is that of the deployer which it is registered with, or empty for any.
	Namespace string `yaml:"namespace"`
}
