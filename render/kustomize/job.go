// Package kustomize builds a source that is no chart: a kustomization, a folder of plain files or one file.
//
// [Build] runs in a worker. The rest of what is exported reads kustomizations without building them.
//
//	job.go            the task, and the choice of a format
//	folder.go         which files of a folder count
//	artifact.go       a repository less the files that its ignore rules match
//	plain.go          reading plain files
//	kustomization.go  each way in which a kustomization names a file
//	load.go           reading and checking all kustomizations ahead of kustomize
//	overlay.go        what a deployer adds to the top one
//	remote.go         remote bases
//	charts.go         helmCharts
//	plugins.go        plugins, which never run
//	layout.go         the kustomizations and their files, as loaded
//	run.go            running kustomize
//	trees.go          the files that kustomize sees
//	origin.go         from a built object back to its file and line
//	survey.go         which parts of a large root can affect each other
//	settings.go       the same for patches, generators and replacements
//	stems.go          a name without its prefixes and suffixes
//	shard.go          building those parts apart
//	order.go          the order in which kubectl applies objects
//	substitute.go     filling in variables
//	explain.go        errors that name the file and quote no value
package kustomize

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/worker"
)

// A Job is a source to build from the first tree of the access, which [Artifact] has already filtered.
type Job struct {
	Source deployer.Source
	// NoCharts says why charts are switched off, if they are.
	NoCharts string
	// Capabilities may be nil until a result says that they are needed.
	Capabilities *helm.Capabilities
	Decrypted    helm.Decrypted
}

// A Result ends a job. A plain folder can have both objects and an error.
type Result struct {
	// Objects are in the order in which kubectl would apply them.
	Objects []Object
	// Files are those of the job's own tree that objects were read from.
	Files []string
	// Undefined names the variables that became empty for want of a value and a default.
	Undefined []string
	// Charts are the helmCharts that were rendered.
	Charts   []helm.Info
	Warnings []string
	// NeedsCapabilities means that the job has a chart, and must be done again with them.
	NeedsCapabilities bool
	Error             *Error
}

// An Object is a built object.
type Object struct {
	JSON   json.RawMessage
	Origin manifest.Origin
	// Variables names those that are left in it.
	Variables []string
}

// An Error is why a source does not build. It quotes no secret. Line is 0 when unknown.
type Error struct {
	File    string
	Line    int
	Message string
	// Unavailable means that a chart cannot be downloaded, or is switched off, or that the build needs a plugin.
	Unavailable bool
}

func (e *Error) Error() string { return e.Message }

// Jsonnet and a chart's templates can loop for ever, where the other formats only take long.
const programTime = 30 * time.Second

var task = worker.Define("kustomize", do).Cached(mayKeep)

func init() { task.Register() }

func mayKeep(result Result) bool {
	holdsSecret := func(o Object) bool {
		return bytes.Contains(o.JSON, []byte(`"Secret"`)) && headOf(o.JSON).Kind == manifest.Secret.Kind
	}
	return result.Error == nil && !slices.ContainsFunc(result.Objects, holdsSecret)
}

// Build does a job in a worker. The error is the worker's; that of the input is in the result.
func Build(ctx context.Context, workers *worker.Pool, access *worker.Access, job Job) (Result, error) {
	if job.Capabilities != nil || job.Source.Format == deployer.FormatDirectory && job.Source.Directory.Jsonnet != nil {
		return task.Within(programTime).Run(ctx, workers, access, job)
	}
	return task.Run(ctx, workers, access, job)
}

func do(parent *worker.Parent, job Job) Result {
	result, err := read(parent, job)
	if errors.Is(err, errNeedsCapabilities) {
		return Result{NeedsCapabilities: true}
	}
	if len(result.Objects) > manifest.MaxObjects {
		return Result{Error: &Error{File: job.Source.Path, Message: manifest.ErrTooMany.Error()}}
	}
	if job.Source.Substitution != nil {
		var invalid error
		result.Objects, result.Undefined, invalid = substitute(result.Objects, *job.Source.Substitution)
		if err == nil {
			err = invalid
		}
	}
	if err != nil {
		located, isLocated := errors.AsType[*Error](err)
		if !isLocated {
			located = &Error{File: job.Source.Path, Message: err.Error()}
		}
		result.Error = &Error{located.File, located.Line, secret.DropCredentials(located.Message), located.Unavailable}
	}
	return result
}

func read(parent *worker.Parent, job Job) (Result, error) {
	own := parent.Tree(0)
	source := job.Source
	isDir := tree.IsDir(own, source.Path)
	format := FormatOf(own, source)
	switch {
	case !isDir && (format == deployer.FormatKustomize || source.Directory.Loose):
		return Result{}, errors.New("it is a file, and must be a folder")
	case !isDir:
		return readEntries(parent, job, []string{source.Path})
	case format == deployer.FormatKustomize:
		return buildFolder(parent, job, source.Path)
	}
	entries, err := ListFolder(own, source)
	if err != nil {
		return Result{}, err
	}
	return readEntries(parent, job, entries)
}
