package files

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/git"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// A Summary is what a quick look at one file finds, mostly without parsing it.
type Summary struct {
	Text []byte
	// Unread means that the clone lacks its content.
	Unread bool
	// Types are those of its objects, and CRDGroups the API groups that its CRDs mention.
	Types         []schema.GroupVersionKind
	CRDGroups     []string
	kustomization func() (*types.Kustomization, error)
}

// An Index lists a revision's files by what they hold as they are written. Chart templates are left out.
type Index struct {
	ByKind     map[schema.GroupKind][]string
	ByCRDGroup map[string][]string
}

// IsYAML goes by the end of a name, and takes JSON too.
func IsYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

func newIndex(r *Revision) *Index {
	x := &Index{ByKind: map[schema.GroupKind][]string{}, ByCRDGroup: map[string][]string{}}
	for _, name := range r.Files() {
		if !IsYAML(name) || r.IsTemplate(name) {
			continue
		}
		s := r.Summary(name)
		for _, gvk := range s.Types {
			if files := x.ByKind[gvk.GroupKind()]; len(files) == 0 || files[len(files)-1] != name {
				x.ByKind[gvk.GroupKind()] = append(files, name)
			}
		}
		for _, group := range s.CRDGroups {
			x.ByCRDGroup[group] = append(x.ByCRDGroup[group], name)
		}
	}
	return x
}

// FilesOf returns the files that hold an object of one of some kinds.
func (x *Index) FilesOf(kinds []schema.GroupKind) []string {
	var files []string
	for _, kind := range kinds {
		files = append(files, x.ByKind[kind]...)
	}
	return sets.List(sets.New(files...))
}

// Summary is empty for a file that cannot be read. That is for its build to report.
func (r *Revision) Summary(name string) *Summary {
	return owner(r, name).summaries.Value(name, func() *Summary {
		content, err := tree.ReadFile(r.FS, name)
		s := &Summary{Text: manifest.UTF8(content), Unread: errors.Is(err, git.ErrUnread)}
		s.kustomization = sync.OnceValues(func() (*types.Kustomization, error) { return kustomize.Parse(s.Text) })
		for _, document := range manifest.Documents(s.Text) {
			held := typesIn(document)
			if slices.Contains(held, manifest.CRD.WithVersion("v1")) {
				s.CRDGroups = append(s.CRDGroups, groupsIn(document)...)
			}
			s.Types = append(s.Types, held...)
		}
		s.CRDGroups = sets.List(sets.New(s.CRDGroups...))
		return s
	})
}

// Holds reports whether a file has an object of one of some kinds.
func (s *Summary) Holds(kinds []schema.GroupKind) bool {
	return slices.ContainsFunc(s.Types, func(gvk schema.GroupVersionKind) bool { return slices.Contains(kinds, gvk.GroupKind()) })
}

// typesIn parses a document only if its type does not stand on two plain lines.
func typesIn(document []byte) []schema.GroupVersionKind {
	if !bytes.Contains(document, []byte("apiVersion")) {
		return nil
	}
	version, kind := topValue(document, "apiVersion:"), topValue(document, "kind:")
	if version != "" && kind != "" && !strings.HasSuffix(kind, "List") {
		return []schema.GroupVersionKind{schema.FromAPIVersionAndKind(version, kind)}
	}
	var types []schema.GroupVersionKind
	objects, _ := manifest.Decode(document)
	for _, o := range objects {
		types = append(types, o.GroupVersionKind())
	}
	return types
}

var (
	plainValue = regexp.MustCompile(`^\s+["']?([\w./-]+)["']?\s*(?:#|$)`)
	groupValue = regexp.MustCompile(`^"?: *["']?([a-z0-9.-]+)`)
)

func topValue(document []byte, key string) string {
	for line := range bytes.Lines(document) {
		if rest, found := bytes.CutPrefix(line, []byte(key)); found {
			if match := plainValue.FindSubmatch(rest); match != nil {
				return string(match[1])
			}
		}
	}
	return ""
}

func groupsIn(document []byte) []string {
	var groups []string
	for part := range bytes.SplitSeq(document, []byte("group")) {
		if match := groupValue.FindSubmatch(part[:min(len(part), 300)]); match != nil {
			groups = append(groups, string(match[1]))
		}
	}
	return groups
}

// Written returns the objects of a kind in a file, as they stand there, whose document holds a text.
func (r *Revision) Written(name string, kind schema.GroupKind, text string) []*manifest.Manifest {
	content := r.Summary(name).Text
	if !bytes.Contains(content, []byte(text)) {
		return nil
	}
	return owner(r, name).decoded.Value([2]string{name, kind.String() + " " + text}, func() []*manifest.Manifest {
		var found []*manifest.Manifest
		for line, document := range manifest.Documents(content) {
			if !bytes.Contains(document, []byte(text)) || !(&Summary{Types: typesIn(document)}).Holds([]schema.GroupKind{kind}) {
				continue
			}
			// An error is for the build of that file to report.
			manifests, _ := manifest.Read(name, document)
			for _, m := range manifests {
				if manifest.KindOf(m.Object) == kind {
					m.Origin.Line += line - 1
					found = append(found, m)
				}
			}
		}
		return found
	})
}

// WrittenAs returns the objects with a kind and a name as they stand in files. A kustomization that
// generates one counts as a manifest with only an origin.
func (r *Revision) WrittenAs(id manifest.ID) []*manifest.Manifest {
	id.Namespace = ""
	return r.named.Value(id, func() []*manifest.Manifest {
		var found []*manifest.Manifest
		for _, file := range r.Index().ByKind[id.GroupKind] {
			for _, m := range r.Written(file, id.GroupKind, id.Name) {
				if m.GetName() == id.Name {
					found = append(found, m)
				}
			}
		}
		if id.GroupKind != manifest.ConfigMap && id.GroupKind != manifest.Secret {
			return found
		}
		for _, dir := range r.Folders() {
			if k := r.Kustomization(dir); k != nil && generates(k, id) {
				found = append(found, &manifest.Manifest{Origin: manifest.Origin{File: kustomize.Find(r.FS, dir)}})
			}
		}
		return found
	})
}

func generates(k *types.Kustomization, id manifest.ID) bool {
	name := manifest.Stem(id.Name)
	if id.GroupKind == manifest.Secret {
		return slices.ContainsFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return g.Name == name })
	}
	return slices.ContainsFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return g.Name == name })
}

// Mentioning returns the manifests, kustomizations and values files that hold a name, and the folders above them.
func (r *Revision) Mentioning(word string) map[string]bool {
	return r.mentions.Value(word, func() map[string]bool {
		found := map[string]bool{}
		for _, name := range r.Files() {
			readable := (IsYAML(name) || kustomize.IsFile(name)) && name != config.FileName
			if readable && len(r.Summary(name).CRDGroups) == 0 && HasName(r.Summary(name).Text, word) {
				for _, at := range append(kustomize.Parents(name), name) {
					found[at] = true
				}
			}
		}
		return found
	})
}

// HasName finds a long text anywhere, as in a name with a prefix, and a short one only as a whole word.
func HasName(text []byte, name string) bool {
	const long = 6
	if len(name) >= long {
		return bytes.Contains(text, []byte(name))
	}
	return HasWord(text, name)
}

// HasWord takes a dash for a part of a word, as it is of a name.
func HasWord(text []byte, word string) bool {
	inName := func(at int) bool {
		if at < 0 || at >= len(text) {
			return false
		}
		c := text[at]
		return c == '-' || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	for from := 0; word != ""; from++ {
		i := bytes.Index(text[from:], []byte(word))
		if i < 0 {
			break
		}
		from += i
		if !inName(from-1) && !inName(from+len(word)) {
			return true
		}
	}
	return false
}
