package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
)

// markKey is a top-level field that each document gets on its way into kustomize, and loses on its
// way out. Unlike an annotation, it survives any patch, and no transformer reads or copies it.
const markKey = "diffbotDocument"

// origins finds where built objects are written: by their mark, or else by their name.
type origins struct {
	marked []*document
	named  func() names
	// root is the origin of last resort.
	root manifest.Origin
}

// markDocuments numbers the documents that can carry a mark, and writes it into their lines.
func markDocuments(l *layout, uses []use) origins {
	o := origins{named: sync.OnceValue(func() names { return findNames(l, uses) })}
	if l.added[l.root.path] == nil {
		o.root = l.root.path.origin(0)
	}
	used := sets.New[*folder]()
	for _, u := range uses {
		used.Insert(u.folder)
	}
	// A generator plugin may read any file as data, and a plugin's folder holds settings and not objects.
	if len(l.folders) > len(used) || slices.ContainsFunc(uses, func(u use) bool { return len(u.k.Generators) > 0 }) {
		return o
	}
	for _, f := range l.sortedFiles() {
		for _, d := range f.documents {
			if f.roles == asResource && d.addMark(len(o.marked)+1) {
				o.marked = append(o.marked, d)
			}
		}
	}
	return o
}

var (
	blockStart = regexp.MustCompile(`^["']?[A-Za-z]+["']?:\s`)
	flowStart  = regexp.MustCompile(`^\s*\{\s*[^\s}]|^\s*\{\s*$`)
)

func (d *document) addMark(number int) bool {
	// The name of an object that asks for a hash can depend on all of its fields.
	isHashed := func(line []byte) bool { return bytes.Contains(line, []byte("needsHashSuffix")) }
	isOneObject := d.objects == 1 && !d.isList && d.first != d.end
	if !isOneObject || slices.ContainsFunc(d.file.lines[d.first:d.end], isHashed) {
		return false
	}
	line := &d.file.lines[d.first]
	switch {
	case blockStart.Match(*line):
		*line = fmt.Appendf(nil, "%s: %d\n%s", markKey, number, *line)
	case flowStart.Match(*line):
		*line = bytes.Replace(*line, []byte("{"), fmt.Appendf(nil, "{%q: %d, ", markKey, number), 1)
	default:
		return false
	}
	d.mark = number
	return true
}

// takeMark removes an object's mark, and returns it or 0.
func takeMark(object *yaml.RNode) int {
	removed, _ := object.Pipe(yaml.Clear(markKey))
	number, _ := strconv.Atoi(yaml.GetValue(removed))
	return number
}

func (o origins) of(built output) manifest.Origin {
	if built.mark > 0 && built.mark <= len(o.marked) {
		return o.marked[built.mark-1].origin()
	}
	if origin, found := o.named().find(built.head); found {
		return origin
	}
	return o.root
}

func (d *document) origin() manifest.Origin {
	if d.file.isAdded {
		return manifest.Origin{}
	}
	return d.file.path.origin(d.first + 1)
}

// names holds the generators and the objects without a mark, under the name and namespace that they should get.
type names struct {
	exact map[nameKey]manifest.Origin
	// written holds them by kind, under the names that they are written with.
	written map[string][]writtenName
}

type nameKey struct{ kind, namespace, name string }

type writtenName struct {
	name   string
	origin manifest.Origin
}

func findNames(l *layout, uses []use) names {
	n := names{exact: map[nameKey]manifest.Origin{}, written: map[string][]writtenName{}}
	for _, u := range uses {
		if all := generators(u.k); len(all) > 0 {
			text, _ := l.read(u.path)
			parsed, _ := yaml.Parse(string(manifest.UTF8(text)))
			for _, g := range all {
				n.add(u, nameKey{g.kind, g.Namespace, g.Name}, u.path.origin(generatorLine(parsed, g)))
			}
		}
		for _, e := range u.resources {
			if e.file != nil {
				n.addFile(u, e.file)
			}
		}
	}
	return n
}

func generatorLine(kustomization *yaml.RNode, g generator) int {
	list, _ := kustomization.Pipe(yaml.Lookup(g.field))
	if list == nil || g.index >= len(list.Content()) {
		return 0
	}
	return list.Content()[g.index].Line
}

func (n names) addFile(u use, f *file) {
	for _, d := range f.documents {
		if d.mark > 0 {
			continue
		}
		objects, _ := manifest.Decode(d.text())
		for _, o := range objects {
			n.add(u, nameKey{o.GetKind(), o.GetNamespace(), o.GetName()}, d.origin())
		}
	}
}

// add keeps the first of several, which is the one nearest to the root.
func (n names) add(u use, written nameKey, origin manifest.Origin) {
	name := u.prefix + written.name + u.suffix
	for _, key := range []nameKey{{written.kind, cmp.Or(u.namespace, written.namespace), name}, {written.kind, "", name}} {
		if _, found := n.exact[key]; !found {
			n.exact[key] = origin
		}
	}
	n.written[written.kind] = append(n.written[written.kind], writtenName{written.name, origin})
}

func (n names) find(h head) (manifest.Origin, bool) {
	for _, name := range []string{h.Metadata.Name, manifest.Stem(h.Metadata.Name)} {
		if origin, found := n.exact[nameKey{h.Kind, h.Metadata.Namespace, name}]; found {
			return origin, true
		}
	}
	// A component or a transformer has added to the name, so the longest one that fits wins.
	var best writtenName
	for _, candidate := range n.written[h.Kind] {
		if len(candidate.name) > len(best.name) && strings.Contains(h.Metadata.Name, candidate.name) {
			best = candidate
		}
	}
	return best.origin, best.name != ""
}
