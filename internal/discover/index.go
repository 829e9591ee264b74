package discover

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// A summary is what a quick look at one file finds, mostly without parsing it.
type summary struct {
	text []byte
	// types are those of its objects, and crdGroups the API groups that its CRDs mention.
	types     []schema.GroupVersionKind
	crdGroups []string
}

// An index lists a revision's files by what they hold as they are written. Chart templates are left out.
type index struct {
	byKind     map[schema.GroupKind][]string
	byCRDGroup map[string][]string
}

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

func newIndex(r *revision) *index {
	x := &index{byKind: map[schema.GroupKind][]string{}, byCRDGroup: map[string][]string{}}
	for _, name := range r.files() {
		if !isYAML(name) || r.isTemplate(name) {
			continue
		}
		s := r.summary(name)
		for _, gvk := range s.types {
			if files := x.byKind[gvk.GroupKind()]; len(files) == 0 || files[len(files)-1] != name {
				x.byKind[gvk.GroupKind()] = append(files, name)
			}
		}
		for _, group := range s.crdGroups {
			x.byCRDGroup[group] = append(x.byCRDGroup[group], name)
		}
	}
	return x
}

// filesOf returns the files that hold an object of one of some kinds.
func (x *index) filesOf(kinds []schema.GroupKind) []string {
	var files []string
	for _, kind := range kinds {
		files = append(files, x.byKind[kind]...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// summary is empty for a file that cannot be read. That is for its build to report.
func (r *revision) summary(name string) *summary {
	s, _ := r.owner(name).summaries.Get(name, func() (*summary, error) {
		content, err := tree.ReadFile(r.fsys, name)
		s := &summary{text: manifest.UTF8(content)}
		for _, document := range manifest.Documents(s.text) {
			types := typesIn(document)
			if slices.Contains(types, manifest.CRD.WithVersion("v1")) {
				s.crdGroups = append(s.crdGroups, groupsIn(document)...)
			}
			s.types = append(s.types, types...)
		}
		slices.Sort(s.crdGroups)
		s.crdGroups = slices.Compact(s.crdGroups)
		return s, err
	})
	return s
}

// holds reports whether a file has an object of one of some kinds.
func (s *summary) holds(kinds []schema.GroupKind) bool {
	return slices.ContainsFunc(s.types, func(gvk schema.GroupVersionKind) bool { return slices.Contains(kinds, gvk.GroupKind()) })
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

// written returns the objects of a kind in a file, as they stand there, whose document holds a text.
func (r *revision) written(name string, kind schema.GroupKind, text string) []*manifest.Manifest {
	content := r.summary(name).text
	if !bytes.Contains(content, []byte(text)) {
		return nil
	}
	found, _ := r.owner(name).decoded.Get([2]string{name, kind.String() + " " + text}, func() ([]*manifest.Manifest, error) {
		var found []*manifest.Manifest
		for line, document := range manifest.Documents(content) {
			if !bytes.Contains(document, []byte(text)) || !(&summary{types: typesIn(document)}).holds([]schema.GroupKind{kind}) {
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
		return found, nil
	})
	return found
}

// mentioning returns the manifests, kustomizations and values files that hold a name.
func (r *revision) mentioning(word string) map[string]bool {
	files, _ := r.mentions.Get(word, func() (map[string]bool, error) {
		files := map[string]bool{}
		for _, name := range r.files() {
			readable := (isYAML(name) || kustomize.IsFile(name)) && name != config.FileName
			if readable && len(r.summary(name).crdGroups) == 0 && hasName(r.summary(name).text, word) {
				files[name] = true
			}
		}
		return files, nil
	})
	return files
}

// mentioningFolders returns the folders that hold those files, at any depth.
func (r *revision) mentioningFolders(word string) map[string]bool {
	folders, _ := r.mentionFolders.Get(word, func() (map[string]bool, error) {
		folders := map[string]bool{}
		for name := range r.mentioning(word) {
			for _, dir := range kustomize.Parents(name) {
				folders[dir] = true
			}
		}
		return folders, nil
	})
	return folders
}

// hasName finds a long text anywhere, as in a name with a prefix, and a short one only as a whole word.
func hasName(text []byte, name string) bool {
	const long = 6
	if len(name) >= long {
		return bytes.Contains(text, []byte(name))
	}
	return hasWord(text, name)
}

// hasWord takes a dash for a part of a word, as it is of a name.
func hasWord(text []byte, word string) bool {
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
