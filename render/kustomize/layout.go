package kustomize

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/build"
)

// A layout is a root's kustomizations and files, read and checked.
type layout struct {
	inflated inflated
	trees
	root         *folder
	loadAnywhere bool
	folders      map[place]*folder
	files        map[place]*file
}

// A folder is one that has a kustomization.
type folder struct {
	// path is that of the kustomization, and text what kustomize gets to read there.
	path place
	text []byte
	// k is the kustomization with the deployer's settings, and with remote bases as local paths.
	k *types.Kustomization
	// resources and components are what the entries of those fields lead to.
	resources, components []entry
	// isIncomplete means that it is built without something remote, and isLeftOut that it then gives no object at all.
	isIncomplete, isLeftOut bool
}

// An entry is a folder or a file. It is neither for a URL, or for a folder that kustomize will refuse.
type entry struct {
	folder *folder
	file   *file
}

// Roles are what a file is to the build.
type roles int

const (
	// A resource file holds objects, and a setting is any other YAML that kustomize parses.
	asResource roles = 1 << iota
	asSetting
	// Data goes into a generated object byte for byte.
	asData
)

// A file is one that a kustomization names.
type file struct {
	path  place
	roles roles
	// isAdded means that it is made up during the build.
	isAdded bool
	// text is the content in UTF-8. It and the rest are empty for data.
	text      []byte
	lines     [][]byte
	documents []*document
	objects   int
}

// A document is a part of a resource file.
type document struct {
	file *file
	// start and end are indexes of the file's lines, and first that of the first line that is no comment.
	start, first, end int
	objects           int
	isList            bool
	// mark is the number by which its object is known after the build, or 0.
	mark int
	// withheld are the fields that kustomize gets to see empty.
	withheld map[string]any
}

func (f *file) split() {
	f.lines = slices.Collect(bytes.Lines(f.text))
	for line, text := range manifest.Documents(f.text) {
		d := &document{file: f, start: line - 1, first: line - 1 + manifest.Preamble(text), end: line - 1}
		for range bytes.Lines(text) {
			d.end++
		}
		d.objects, d.isList = manifest.CountObjects(text)
		f.documents = append(f.documents, d)
		f.objects += d.objects
	}
}

func (d *document) text() []byte { return bytes.Join(d.file.lines[d.start:d.end], nil) }

// sortedFiles returns the files in the order of their paths.
func (l *layout) sortedFiles() []*file {
	return slices.SortedFunc(maps.Values(l.files), func(a, b *file) int { return a.path.compare(b.path) })
}

// A use is one way to reach a folder from the root, with what the kustomizations on the way do to its objects.
type use struct {
	*folder
	prefix, suffix string
	// namespace is where the objects end up, if they are moved.
	namespace string
}

// uses returns every use of a folder, or an error if they add up to too many objects. A cycle is left for kustomize.
func (l *layout) uses() (all []use, objects int, err error) {
	above := map[*folder]bool{}
	var visit func(u use)
	visit = func(u use) {
		if u.folder == nil || above[u.folder] || max(objects, len(all)) > manifest.MaxObjects {
			return
		}
		above[u.folder] = true
		defer delete(above, u.folder)
		u.prefix += u.k.NamePrefix
		u.suffix = u.k.NameSuffix + u.suffix
		u.namespace = cmp.Or(u.namespace, u.k.Namespace)
		all = append(all, u)
		objects += len(u.k.ConfigMapGenerator) + len(u.k.SecretGenerator)
		for _, e := range slices.Concat(u.resources, u.components) {
			if e.file != nil {
				objects += e.file.objects
			}
			visit(use{e.folder, u.prefix, u.suffix, u.namespace})
		}
	}
	visit(use{folder: l.root})
	if max(objects, len(all)) > manifest.MaxObjects {
		return nil, 0, l.errorAt(l.root.path, 0, manifest.ErrTooMany.Error())
	}
	return all, objects, nil
}

// errorAt puts an error down to a file of the repository. For any other file, that is the root.
func (l *layout) errorAt(at place, line int, message string) *build.Error {
	_, isAdded := l.added[at]
	switch {
	case at.tree != 0:
		return l.errorAt(l.root.path, 0, "in "+at.name+" of the remote base "+l.remotes[at.tree]+": "+message)
	case isAdded:
		return &build.Error{File: at.dir().name, Message: message}
	}
	return &build.Error{File: at.name, Line: line, Message: message}
}

// errorOn is errorAt for the line of a file that holds a text.
func (l *layout) errorOn(at place, text, message string) *build.Error {
	return l.errorAt(at, l.lineOf(at, text), message)
}

// textOf returns an entry that is inline, or else what its file holds.
func (l *layout) textOf(f *folder, entry string) []byte {
	if Inline(entry) {
		return []byte(entry)
	}
	text, _ := l.read(f.path.dir().join(entry))
	return text
}
