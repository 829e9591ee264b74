// Package jsonnet evaluates a Jsonnet file to manifests. A program can loop or grow without bound,
// so it is for use in a worker.
package jsonnet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/build"
)

// Evaluate returns the object or the list of objects that a file gives, and all the files that it read.
// An import is searched beside the importing file, then in the libraries from last to first, then in dir.
func Evaluate(fsys fs.FS, file, dir string, settings deployer.Jsonnet) ([]*manifest.Manifest, []string, *build.Error) {
	imports := &importer{fsys: fsys, searched: []string{dir}, found: map[string]jsonnet.Contents{}}
	for _, library := range settings.Libraries {
		imports.searched = append(imports.searched, path.Join(".", library))
	}
	slices.Reverse(imports.searched)
	vm := newVM(settings)
	vm.Importer(imports)
	output, err := vm.EvaluateFile(file)
	inputs := slices.Sorted(maps.Keys(imports.found))
	if err != nil {
		return nil, inputs, explain(file, inputs, err.Error())
	}
	manifests, err := decode(file, []byte(output))
	if err != nil {
		return nil, inputs, &build.Error{File: file, Message: "in its output: " + err.Error()}
	}
	return manifests, inputs, nil
}

func newVM(settings deployer.Jsonnet) *jsonnet.VM {
	vm := jsonnet.MakeVM()
	for _, v := range settings.ExtVars {
		if v.Code {
			vm.ExtCode(v.Name, v.Value)
		} else {
			vm.ExtVar(v.Name, v.Value)
		}
	}
	for _, v := range settings.TLAs {
		if v.Code {
			vm.TLACode(v.Name, v.Value)
		} else {
			vm.TLAVar(v.Name, v.Value)
		}
	}
	return vm
}

func decode(file string, output []byte) ([]*manifest.Manifest, error) {
	var values []json.RawMessage
	if json.Unmarshal(output, &values) != nil {
		values = []json.RawMessage{output}
	}
	if len(values) > manifest.MaxObjects {
		return nil, manifest.ErrTooMany
	}
	var manifests []*manifest.Manifest
	for _, value := range values {
		objects, err := manifest.Decode(value)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		for _, o := range objects {
			manifests = append(manifests, &manifest.Manifest{Object: o, Origin: manifest.Origin{File: file}})
		}
	}
	return manifests, nil
}

// An importer reads from one file system, and from nowhere else.
type importer struct {
	fsys     fs.FS
	searched []string
	// found holds each file's content, which must be the same value at each import.
	found map[string]jsonnet.Contents
}

func (i *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	if path.IsAbs(name) {
		return jsonnet.Contents{}, "", &tree.Error{Path: name, Cause: tree.ErrOutside}
	}
	cause := tree.ErrMissing
	for _, dir := range append([]string{path.Dir(from)}, i.searched...) {
		candidate := path.Join(dir, name)
		if known, found := i.found[candidate]; found {
			return known, candidate, nil
		}
		content, err := tree.ReadFile(i.fsys, candidate)
		if err == nil {
			if ext := path.Ext(candidate); ext == ".jsonnet" || ext == ".libsonnet" {
				content = manifest.UTF8(content)
			}
			i.found[candidate] = jsonnet.MakeContentsRaw(content)
			return i.found[candidate], candidate, nil
		}
		if !errors.Is(err, tree.ErrMissing) {
			cause = errors.Unwrap(err)
		}
	}
	return jsonnet.Contents{}, "", &tree.Error{Path: name, Cause: cause}
}

// position matches a place in a message or in its stack trace, as in "a.jsonnet:3:1-5" or "a.jsonnet:(3:1)-(4:2)".
var position = regexp.MustCompile(`(?m)^(?:RUNTIME ERROR: |\t)?([^\t\n:]+):\(?(\d+):\d+\S*[ \t]?`)

// explain keeps the first line of a message, since the rest quotes the source, and finds the innermost file.
func explain(file string, inputs []string, message string) *build.Error {
	explained := &build.Error{File: file}
	for _, match := range position.FindAllStringSubmatch(message, -1) {
		if slices.Contains(inputs, match[1]) {
			explained.File = match[1]
			explained.Line, _ = strconv.Atoi(match[2])
			break
		}
	}
	first, _, _ := strings.Cut(message, "\n")
	first = strings.TrimPrefix(position.ReplaceAllString(first, ""), "RUNTIME ERROR: ")
	// A parser's message quotes the token that it met, which may be a secret.
	first = token.ReplaceAllString(first, "$1")
	explained.Message = fmt.Sprintf("Jsonnet: %s", secret.DropDumps(first))
	return explained
}

var token = regexp.MustCompile(`\(([A-Z_]+), ".*"\)`)
