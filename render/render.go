package render

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/worker"
)

// Options say how to build. The zero value builds offline, as "kustomize build" does.
type Options struct {
	// Deployer is the Flux Kustomization, or the Argo CD Application with one source, that names the path.
	Deployer *unstructured.Unstructured
	// Variables are all the known values for Flux's substitution, the Deployer's own among them.
	// MoreVariables means that there are others, whose expressions are then left as they are written.
	Variables     map[string]string
	MoreVariables bool
	// Recursive reads the subfolders of a plain folder, where no Deployer decides that.
	Recursive bool
	// RemoteBases allows fetching other repositories and files. Helm allows rendering charts.
	RemoteBases, Helm bool
	// LoadAnywhere lets a kustomization load files from outside its own folder.
	LoadAnywhere bool
}

// A Result is what a path renders to.
type Result struct {
	// Objects are in the order of kind, namespace and name.
	Objects []*unstructured.Unstructured
	// Unresolved names the variables that are left in an object.
	Unresolved map[*unstructured.Unstructured][]string
	// Manifests are the files that objects were read from.
	Manifests []string
}

// A Renderer runs as many builds at once as there are cores. It is safe for concurrent use.
type Renderer struct {
	workers *worker.Pool
	fetcher *fetch.Fetcher
	crds    helm.SharedCRDs
	// usedLogin keeps every later result out of the disk cache.
	usedLogin atomic.Bool
}

// NewShared returns a renderer whose workers and fetcher also serve the caller, who closes them.
func NewShared(workers *worker.Pool, fetcher *fetch.Fetcher) *Renderer {
	return &Renderer{workers: workers, fetcher: fetcher}
}

// New returns a renderer. Close it after use.
func New() *Renderer {
	return &Renderer{workers: worker.NewPool(), fetcher: fetch.New(fetch.Options{})}
}

// Close waits for running builds, stops the workers and removes temporary files. What was downloaded
// without a login stays in diffbot's cache. No build may follow it, but another Close may.
func (r *Renderer) Close() {
	r.workers.Close()
	r.fetcher.Close()
}

// Build renders a path of fsys. If the path does not exist, the error is [fs.ErrNotExist].
// For a plain folder with a broken file, or a kustomization with a chart or a remote resource that is unavailable, it returns
// the other objects along with the error.
func (r *Renderer) Build(ctx context.Context, fsys fs.FS, path string, options Options) (Result, error) {
	source, err := newSource(ctx, fsys, path, options)
	if err != nil {
		return Result{}, &Error{File: path, Message: err.Error()}
	}
	request := Request{Files: fsys, Source: source}
	if !options.RemoteBases {
		request.NoRemote = "remote bases are off"
	}
	if !options.Helm {
		request.NoCharts = "Helm is off"
	}
	built, err := r.Render(ctx, request)
	failure, isLocated := errors.AsType[*Error](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Result{}, err
	case IsUnavailable(err) && failure.File == "", err != nil && !isLocated:
		return Result{}, &Error{File: path, Message: err.Error(), Unavailable: IsUnavailable(err)}
	}
	return newResult(built), err
}

func newResult(built Output) Result {
	result := Result{Manifests: built.Files, Unresolved: map[*manifest.Object][]string{}}
	for _, m := range built.Manifests {
		// The caller may change it, and builds have some objects in common.
		own := m.DeepCopy()
		result.Objects = append(result.Objects, own)
		if len(m.Variables) > 0 {
			result.Unresolved[own] = m.Variables
		}
	}
	slices.SortStableFunc(result.Objects, func(a, b *manifest.Object) int { return manifest.IDOf(a).Compare(manifest.IDOf(b)) })
	return result
}
