package files

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
)

var valuesKey = regexp.MustCompile(`[vV]alues?Files?|fileParameters`)

// ReadsIndirectly reports whether a text may lead a deployer to a file that no list of values files names.
func ReadsIndirectly(text []byte) bool {
	words := []string{"ApplicationSet", "ResourceSet", "plugin:", `"plugin"`, ".Files"}
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// ParseValues reads a values file, and reports whether that works. A file that is missing has none.
func ParseValues(r *Revision, name string) (map[string]any, bool) {
	values, err := owner(r, name).values.Get(name, func() (values map[string]any, err error) {
		text := r.Summary(name).Text
		if err := manifest.CheckAliases(text); err != nil {
			return nil, err
		}
		err = yaml.Unmarshal(text, &values)
		return values, err
	})
	return values, err == nil
}

// ValuesLists are the texts with which deployer objects may name their values files.
type ValuesLists struct {
	// ByChart holds those in a chart's templates under its folder, and all others under "".
	ByChart map[string]sets.Set[string]
	// Incomplete means that a deployer object may also come to read a file in another way.
	Incomplete bool
}

// ValuesListsOf reads all YAML files, templates and Jsonnet files.
func ValuesListsOf(r *Revision) ValuesLists {
	found := ValuesLists{ByChart: map[string]sets.Set[string]{}}
	for _, name := range r.Files() {
		if !mayConfigureApps(r, name) {
			continue
		}
		text := r.Summary(name).Text
		hasSource := bytes.Contains(text, []byte("repoURL")) || bytes.Contains(text, []byte("sourceRef"))
		if hasSource && (IsJsonnet(name) || ReadsIndirectly(text)) {
			found.Incomplete = true
		}
		lists := valuesListsIn(text)
		if len(lists) == 0 || isBrokenManifest(r, name) {
			continue
		}
		chart := ""
		if r.IsTemplate(name) {
			chart, _, _ = r.ChartOf(name)
		}
		found.ByChart[chart] = sets.New(lists...).Union(found.ByChart[chart])
	}
	return found
}

// IsIncluded reports whether a kustomization, a symlink or a Jsonnet file may lead to a file.
func IsIncluded(r *Revision, file string) bool {
	return r.AllNamed().Files[file] || slices.ContainsFunc(r.Files(), func(name string) bool {
		resolved, _, err := tree.Resolve(r.FS, name, nil)
		isLink := err == nil && resolved != name && resolved == file
		return isLink || IsJsonnet(name) && bytes.Contains(r.Summary(name).Text, []byte(path.Base(file)))
	})
}

// isBrokenManifest is true of a template outside any chart, for example. Nothing deploys what it holds.
func isBrokenManifest(r *Revision, name string) bool {
	if _, _, inChart := r.ChartOf(name); inChart || len(r.Summary(name).Types) == 0 {
		return false
	}
	_, err := manifest.Decode(r.Summary(name).Text)
	return err != nil
}

func mayConfigureApps(r *Revision, name string) bool {
	isRead := IsYAML(name) || IsJsonnet(name) || r.IsTemplate(name)
	return isRead && name != config.FileName && len(r.Summary(name).CRDGroups) == 0
}

// valuesListsIn returns what follows each key of a list of values files. In doubt, a line belongs to the list.
func valuesListsIn(text []byte) []string {
	if !bytes.Contains(text, []byte("File")) && !bytes.Contains(text, []byte("fileParameters")) {
		return nil
	}
	var lists []string
	for _, key := range valuesKey.FindAllIndex(text, -1) {
		lineStart := bytes.LastIndexByte(text[:key[0]], '\n') + 1
		depth := indentOf(string(text[lineStart:key[0]]))
		var list strings.Builder
		for line := range strings.Lines(string(text[key[1]:])) {
			entry := strings.TrimSpace(line)
			continues := entry == "" || indentOf(line) > depth || strings.ContainsAny(entry[:1], "-{#")
			if list.Len() > 0 && !continues {
				break
			}
			list.WriteString(line)
		}
		lists = append(lists, list.String())
	}
	return lists
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
