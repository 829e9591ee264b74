// Package directory reads plain manifests: one file, or those of a folder that has no kustomization.
//
// [List] says which entries of a folder count. [Read] joins them in a worker, and builds those that are kustomizations.
package directory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/jsonnet"
	"github.com/org/diffbot/render/kustomize"
	"github.com/org/diffbot/render/worker"
)

const jsonnetExtension = ".jsonnet"

// Read reads the job's source. It returns what it could read, and the first error.
func Read(parent *worker.Parent, job kustomize.Job) (kustomize.Result, error) {
	entries := []string{job.Source.Path}
	if tree.IsDir(parent.Tree(0), job.Source.Path) {
		var err error
		entries, err = List(parent.Tree(0), job.Source)
		if err != nil {
			return kustomize.Result{}, err
		}
	}
	if err := checkCount(parent.Tree(0), entries); err != nil {
		return kustomize.Result{}, err
	}
	var joined kustomize.Result
	var from []string
	var first error
	for _, entry := range entries {
		result, err := readEntry(parent, job, entry)
		if first == nil || errors.Is(err, kustomize.ErrNeedsCapabilities) {
			first = err
		}
		joined.Warnings = append(joined.Warnings, result.Warnings...)
		joined.Manifests = append(joined.Manifests, result.Manifests...)
		joined.Files = append(joined.Files, result.Files...)
		from = append(from, slices.Repeat([]string{entry}, len(result.Manifests))...)
		if len(joined.Manifests) > manifest.MaxObjects {
			return kustomize.Result{}, &build.Error{File: entry, Message: manifest.ErrTooMany.Error()}
		}
	}
	slices.Sort(joined.Files)
	joined.Files = slices.Compact(joined.Files)
	if job.Source.Directory.LikeArgoCD {
		joined.Manifests = keepLast(joined.Manifests)
		return joined, first
	}
	var conflict error
	joined.Manifests, conflict = dropConflicts(joined.Manifests, from)
	return joined, cmp.Or(first, conflict)
}

// checkCount refuses too many objects before any time goes into decoding them.
func checkCount(files worker.Tree, entries []string) error {
	if len(entries) > manifest.MaxObjects {
		return manifest.ErrTooMany
	}
	total := 0
	for _, entry := range entries {
		content, _ := files.Content(entry)
		for _, document := range manifest.Documents(manifest.UTF8(content)) {
			count, _ := manifest.CountObjects(document)
			total += count
		}
		if total > manifest.MaxObjects {
			return &build.Error{File: entry, Message: manifest.ErrTooMany.Error()}
		}
	}
	return nil
}

func readEntry(parent *worker.Parent, job kustomize.Job, name string) (kustomize.Result, error) {
	files := parent.Tree(0)
	directory := job.Source.Directory
	content, err := files.Content(name)
	switch {
	case errors.Is(err, tree.ErrNotFile) && tree.IsDir(files, name):
		job.Source.Kustomize = deployer.Kustomize{LoadAnywhere: job.Source.Kustomize.LoadAnywhere, NoCharts: job.Source.Kustomize.NoCharts}
		return kustomize.Build(parent, job, name)
	case err != nil:
		return kustomize.Result{Files: []string{name}}, &build.Error{File: name, Message: errors.Unwrap(err).Error()}
	case path.Ext(name) == jsonnetExtension && directory.Jsonnet != nil:
		return readJsonnet(files, name, job.Source)
	}
	manifests, err := manifest.Read(name, content)
	mayBeOther := directory.LikeArgoCD || directory.DotFiles && isHidden(name)
	if err != nil && mayBeOther && !meantAsManifest(name, content) {
		return kustomize.Result{Files: []string{name}}, nil
	}
	named, unnamed := keepNamed(manifests, directory.LikeArgoCD)
	result := kustomize.Result{Manifests: named, Files: []string{name}}
	if syntax, ok := errors.AsType[*manifest.SyntaxError](err); ok {
		return result, &build.Error{File: name, Line: syntax.Line, Message: syntax.Err.Error()}
	}
	return result, unnamed
}

func readJsonnet(files worker.Tree, name string, source deployer.Source) (kustomize.Result, error) {
	manifests, inputs, err := jsonnet.Evaluate(files, name, source.Path, *source.Directory.Jsonnet)
	if err != nil {
		return kustomize.Result{Files: inputs}, err
	}
	named, unnamed := keepNamed(manifests, source.Directory.LikeArgoCD)
	return kustomize.Result{Manifests: named, Files: inputs}, unnamed
}

// meantAsManifest tells a broken manifest from a file with another purpose, such as a chart's values.
func meantAsManifest(name string, content []byte) bool {
	content = manifest.UTF8(content)
	has := func(key string) bool { return bytes.Contains(content, []byte(key)) }
	hasManifestKeys := has("apiVersion:") && has("kind:") && has("metadata:")
	isBrokenJSON := path.Ext(name) == ".json" && !json.Valid(content)
	if hasManifestKeys || isBrokenJSON {
		return true
	}
	for _, document := range manifest.Documents(content) {
		var fields map[string]any
		if manifest.CheckAliases(document) != nil || yaml.Unmarshal(document, &fields) != nil {
			return false
		}
		if fields != nil {
			return manifest.String(fields, "kind") != ""
		}
	}
	return false
}

// keepNamed leaves out what has no name, unless the deployer creates it and so lets the server name it.
func keepNamed(manifests []*manifest.Manifest, loose bool) ([]*manifest.Manifest, error) {
	isUnnamed := func(m *manifest.Manifest) bool { return m.GetName() == "" && !isHook(m.Object) }
	first := slices.IndexFunc(manifests, isUnnamed)
	if loose || first < 0 {
		return manifests, nil
	}
	m := manifests[first]
	message := fmt.Sprintf("%s has a generateName but no name, so it cannot be applied", m.ID())
	return slices.DeleteFunc(manifests, isUnnamed), &build.Error{File: m.Origin.File, Line: m.Origin.Line, Message: message}
}

func isHook(o *manifest.Object) bool {
	for key := range o.GetAnnotations() {
		if strings.HasSuffix(key, "/hook") {
			return true
		}
	}
	return false
}

// keepLast drops each object that a later one of the same name replaces.
func keepLast(manifests []*manifest.Manifest) []*manifest.Manifest {
	last := map[manifest.ID]*manifest.Manifest{}
	for _, m := range manifests {
		last[m.ID()] = m
	}
	return slices.DeleteFunc(manifests, func(m *manifest.Manifest) bool { return m.GetName() != "" && last[m.ID()] != m })
}

// dropConflicts refuses an object on which two entries differ, as a change to the one that loses would never show.
func dropConflicts(manifests []*manifest.Manifest, from []string) ([]*manifest.Manifest, error) {
	keyOf := func(m *manifest.Manifest) string { return m.GetAPIVersion() + " " + m.ID().String() }
	latest := map[string]int{}
	conflicts := map[string]bool{}
	var first error
	for i, m := range manifests {
		key := keyOf(m)
		earlier, found := latest[key]
		isInTwo := found && m.GetName() != "" && from[earlier] != from[i]
		if isInTwo && !reflect.DeepEqual(manifests[earlier].Object, m.Object) {
			conflicts[key] = true
			const format = "%s differs from the one in %s; if they are not deployed together, name each as a path"
			if first == nil {
				first = &build.Error{File: from[i], Message: fmt.Sprintf(format, key, from[earlier])}
			}
		}
		latest[key] = i
	}
	return slices.DeleteFunc(manifests, func(m *manifest.Manifest) bool { return conflicts[keyOf(m)] }), first
}
