// Package render turns a folder or a file into Kubernetes objects.
//
// A [Renderer] builds a kustomization to the same objects as "kustomize build", reads a folder or a
// file of plain manifests, or does either the way a Flux Kustomization or an Argo CD Application says.
// It reads from an [io/fs.FS] and from nowhere else: no symlink leads out of it or into .git.
//
// Builds run in worker processes with a limit on time and memory. A worker is the calling program,
// started again; importing this package is all it takes for that to work.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/build"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/tree"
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
	// RemoteBases allows fetching other repositories and files. Helm allows running helm for helmCharts.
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

// An Error is a fault in a file. It quotes no secret. Line is 0 when unknown.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// A Renderer runs as many builds at once as there are cores. It is safe for concurrent use.
type Renderer struct {
	// workers holds a token for each worker that is not busy; nil is one not yet started.
	workers chan *worker
	remotes *remotes
	closing sync.Once
}

// New returns a renderer. Close it after use.
func New() *Renderer {
	const maxWorkers = 8
	r := &Renderer{workers: make(chan *worker, min(maxWorkers, max(2, runtime.GOMAXPROCS(0)))), remotes: newRemotes()}
	for range cap(r.workers) {
		r.workers <- nil
	}
	return r
}

// Close waits for running builds, stops the workers and removes what was downloaded.
// No build may follow it, but another Close may.
func (r *Renderer) Close() {
	r.closing.Do(func() {
		for range cap(r.workers) {
			if w := <-r.workers; w != nil {
				w.process.Stop()
			}
		}
		r.remotes.close()
	})
}

// Build renders a path of fsys. If the path does not exist, the error is [fs.ErrNotExist].
// For a plain folder with a broken file, it returns the other objects along with the error.
func (r *Renderer) Build(ctx context.Context, fsys fs.FS, path string, options Options) (Result, error) {
	if _, _, err := tree.Resolve(fsys, path, nil); errors.Is(err, tree.ErrMissing) {
		return Result{}, &fs.PathError{Op: "render", Path: path, Err: fs.ErrNotExist}
	} else if err != nil {
		return Result{}, &Error{File: path, Message: errors.Unwrap(err).Error()}
	}
	job, err := newJob(path, options)
	if err != nil {
		return Result{}, &Error{File: path, Message: err.Error()}
	}
	if job.Scratch != "" {
		defer func() { _ = os.RemoveAll(job.Scratch) }()
	}
	built, err := r.run(ctx, job, &source{fsys, r.remotes, options.RemoteBases})
	if err != nil {
		return Result{}, &Error{File: path, Message: err.Error()}
	}
	return finish(built, job)
}

func newJob(path string, options Options) (build.Job, error) {
	job := build.Job{
		Path: path, Variables: options.Variables, MoreVariables: options.MoreVariables, LoadAnywhere: options.LoadAnywhere,
		NoHelm: "Helm is off; turn it on with --enable-helm or the input enable-helm",
	}
	job.Build.Directory.Recurse = options.Recursive
	if options.Deployer != nil {
		spec, err := deployer.Parse(options.Deployer)
		if job.Build = spec.Build; err != nil {
			return job, err
		}
	}
	if !options.Helm {
		return job, nil
	}
	helm, err := exec.LookPath("helm")
	if err != nil {
		job.NoHelm = "the helm program is not installed"
		return job, nil
	}
	if job.Helm, err = filepath.Abs(helm); err == nil {
		job.Scratch, err = os.MkdirTemp("", "diffbot-helm-")
	}
	return job, err
}

func finish(built *build.Result, job build.Job) (Result, error) {
	result := Result{Manifests: built.Manifests, Unresolved: map[*manifest.Object][]string{}}
	var fault error
	if built.Fault != nil {
		fault = (*Error)(built.Fault)
	}
	for _, encoded := range built.Objects {
		o := &manifest.Object{}
		err := json.Unmarshal(encoded.JSON, &o.Object)
		if err != nil {
			err = fmt.Errorf("an object is nested deeper than the limit of %d levels, or holds a number out of range", manifest.MaxDepth)
		}
		if err = cmp.Or(err, manifest.Check(o)); err != nil {
			return Result{}, &Error{File: job.Path, Message: err.Error()}
		}
		addMetadata(o, "labels", job.Build.Labels)
		addMetadata(o, "annotations", job.Build.Annotations)
		if result.Objects = append(result.Objects, o); len(encoded.Unresolved) > 0 {
			result.Unresolved[o] = encoded.Unresolved
		}
	}
	slices.SortStableFunc(result.Objects, func(a, b *manifest.Object) int { return manifest.IDOf(a).Compare(manifest.IDOf(b)) })
	return result, fault
}

func addMetadata(o *manifest.Object, field string, values map[string]string) {
	if len(values) == 0 {
		return
	}
	merged := map[string]any{}
	maps.Copy(merged, manifest.Map(o.Object, "metadata", field))
	for key, value := range values {
		merged[key] = value
	}
	manifest.Map(o.Object, "metadata")[field] = merged
}
