package kustomize

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/jsonnet"
	"github.com/org/diffbot/render/worker"
)

const jsonnetExtension = ".jsonnet"

// readEntries joins a plain folder's files and kustomizations. It returns what it could read, and the first error.
func readEntries(parent *worker.Parent, job Job, entries []string) (Result, error) {
	if err := checkCount(parent.Tree(0), entries); err != nil {
		return Result{}, err
	}
	var joined Result
	var from []string
	var first error
	for _, entry := range entries {
		result, err := readEntry(parent, job, entry)
		if first == nil || errors.Is(err, errNeedsCapabilities) {
			first = err
		}
		joined.Warnings = append(joined.Warnings, result.Warnings...)
		joined.Objects = append(joined.Objects, result.Objects...)
		joined.Files = append(joined.Files, result.Files...)
		from = append(from, slices.Repeat([]string{entry}, len(result.Objects))...)
		if len(joined.Objects) > manifest.MaxObjects {
			return Result{}, &Error{File: entry, Message: manifest.ErrTooMany.Error()}
		}
	}
	slices.Sort(joined.Files)
	joined.Files = slices.Compact(joined.Files)
	if job.Source.Directory.Loose {
		joined.Objects = keepLast(joined.Objects)
		return joined, first
	}
	var conflict error
	joined.Objects, conflict = dropConflicts(joined.Objects, from)
	if first == nil {
		first = conflict
	}
	return joined, first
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
			return &Error{File: entry, Message: manifest.ErrTooMany.Error()}
		}
	}
	return nil
}

func readEntry(parent *worker.Parent, job Job, name string) (Result, error) {
	files := parent.Tree(0)
	directory := job.Source.Directory
	content, err := files.Content(name)
	switch {
	case errors.Is(err, tree.ErrNotFile) && tree.IsDir(files, name):
		job.Source.Kustomize = deployer.Kustomize{LoadAnywhere: job.Source.Kustomize.LoadAnywhere, NoCharts: job.Source.Kustomize.NoCharts}
		return buildFolder(parent, job, name)
	case err != nil:
		return Result{Files: []string{name}}, &Error{File: name, Message: errors.Unwrap(err).Error()}
	case path.Ext(name) == jsonnetExtension && directory.Jsonnet != nil:
		return readJsonnet(files, name, job.Source)
	}
	manifests, err := manifest.Read(name, content)
	if err != nil && (directory.Loose || directory.DotFiles && isHidden(name)) && !meantAsManifest(name, content) {
		return Result{Files: []string{name}}, nil
	}
	objects, unnamed := encode(manifests, directory.Loose)
	result := Result{Objects: objects, Files: []string{name}}
	if syntax, ok := errors.AsType[*manifest.SyntaxError](err); ok {
		return result, &Error{File: name, Line: syntax.Line, Message: syntax.Err.Error()}
	}
	return result, unnamed
}

func readJsonnet(files worker.Tree, name string, source deployer.Source) (Result, error) {
	manifests, inputs, err := jsonnet.Evaluate(files, name, source.Path, *source.Directory.Jsonnet)
	if err != nil {
		return Result{Files: inputs}, &Error{File: err.File, Line: err.Line, Message: err.Message}
	}
	objects, unnamed := encode(manifests, source.Directory.Loose)
	return Result{Objects: objects, Files: inputs}, unnamed
}

// meantAsManifest tells a broken manifest from a file with another purpose, such as a chart's values.
func meantAsManifest(name string, content []byte) bool {
	content = manifest.UTF8(content)
	has := func(key string) bool { return bytes.Contains(content, []byte(key)) }
	if has("apiVersion:") && has("kind:") && has("metadata:") || path.Ext(name) == ".json" && !json.Valid(content) {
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

// encode leaves out what has no name, unless the deployer creates it and so lets the server name it.
func encode(manifests []*manifest.Manifest, loose bool) ([]Object, error) {
	var objects []Object
	var first error
	for _, m := range manifests {
		encoded, err := json.Marshal(m.Object.Object)
		if m.GetName() == "" && !loose && !isHook(m.Object) {
			err = fmt.Errorf("%s has a generateName but no name, so it cannot be applied", m.ID())
		}
		if err == nil {
			objects = append(objects, Object{JSON: encoded, Origin: m.Origin})
		} else if first == nil {
			first = &Error{File: m.Origin.File, Line: m.Origin.Line, Message: err.Error()}
		}
	}
	return objects, first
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
func keepLast(objects []Object) []Object {
	seen := map[manifest.ID]bool{}
	var kept []Object
	for _, o := range slices.Backward(objects) {
		id := headOf(o.JSON).id()
		if id.Name == "" || !seen[id] {
			kept = append(kept, o)
		}
		seen[id] = true
	}
	slices.Reverse(kept)
	return kept
}

// dropConflicts refuses an object on which two entries differ, as a change to the one that loses would never show.
func dropConflicts(objects []Object, from []string) ([]Object, error) {
	heads := make([]head, len(objects))
	latest := map[head]int{}
	conflicts := map[head]bool{}
	var first error
	for i, o := range objects {
		h := headOf(o.JSON)
		earlier, found := latest[h]
		if found && h.Metadata.Name != "" && from[earlier] != from[i] && !bytes.Equal(objects[earlier].JSON, o.JSON) {
			conflicts[h] = true
			const format = "%s %s differs from the one in %s; if they are not deployed together, name each as a path"
			if first == nil {
				first = &Error{File: from[i], Message: fmt.Sprintf(format, h.APIVersion, h.id(), from[earlier])}
			}
		}
		heads[i] = h
		latest[h] = i
	}
	var kept []Object
	for i, o := range objects {
		if !conflicts[heads[i]] {
			kept = append(kept, o)
		}
	}
	return kept, first
}
