package files

import (
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// directInputs returns what one kustomization names itself.
func directInputs(r *Revision, dir string) *Inputs {
	return r.direct.Value(dir, func() *Inputs {
		direct := NewInputs()
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			direct.addFile(r, path.Join(dir, name))
		}
		k := r.Kustomization(dir)
		if k == nil {
			// While it is broken, what it included is still not a root of its own.
			direct.Trees[dir], direct.broken[dir] = true, true
			k = r.Other().Kustomization(dir)
		}
		if k != nil && kustomize.Find(r.FS, dir) != "" {
			direct.addNamed(r, dir, k)
		}
		return direct
	})
}

func (in *Inputs) addNamed(r *Revision, dir string, k *types.Kustomization) {
	local := func(entries ...[]string) (paths []string) {
		for _, entry := range slices.Concat(entries...) {
			if !kustomize.Inline(entry) && !kustomize.IsRemote(entry) {
				paths = append(paths, path.Join(dir, entry))
			}
		}
		return paths
	}
	for _, name := range local(slices.Concat(kustomize.Includes(k), kustomize.Plugins(k))...) {
		in.addInclude(r, name)
	}
	configMaps, secrets := kustomize.GeneratorFiles(k)
	for _, name := range local(configMaps, secrets, kustomize.Patches(k), kustomize.Settings(k)) {
		in.addFile(r, name)
	}
	for _, chart := range kustomize.Charts(k) {
		in.addInflated(r, dir, chart)
		for _, name := range local(chart.Values()) {
			in.addFile(r, name)
		}
	}
	for _, entry := range slices.Concat(kustomize.Plugins(k)...) {
		in.addPluginFiles(r, dir, entry)
	}
}

func (in *Inputs) addInflated(r *Revision, dir string, chart kustomize.Chart) {
	in.addChart(r, deployer.Source{Path: path.Join(dir, chart.Dir()), Format: deployer.FormatChart, Chart: &deployer.Chart{}})
}

// addPluginFiles takes every string in a plugin's configuration that is a path for one that it reads.
func (in *Inputs) addPluginFiles(r *Revision, dir, entry string) {
	texts := [][]byte{[]byte(entry)}
	if !kustomize.Inline(entry) {
		texts = textsBelow(r, path.Join(dir, entry), map[string]bool{})
	}
	for _, text := range texts {
		for _, document := range manifest.Documents(text) {
			var settings map[string]any
			if manifest.CheckAliases(document) != nil || yaml.Unmarshal(document, &settings) != nil {
				continue
			}
			var chart kustomize.Chart
			if settings["kind"] == "HelmChartInflationGenerator" && yaml.Unmarshal(document, &chart) == nil {
				in.addInflated(r, dir, chart)
			}
			manifest.EachString(settings, func(value string) {
				name := path.Join(dir, value[strings.Index(value, "=")+1:])
				for _, side := range []*Revision{r, r.Other()} {
					if _, info, err := tree.Resolve(side.FS, name, nil); err == nil && !info.IsDir() {
						in.addFile(r, name)
					}
				}
			})
		}
	}
}

// textsBelow returns a file, or the resources and patches of a kustomization and those that it includes.
func textsBelow(r *Revision, name string, seen map[string]bool) [][]byte {
	resolved, info, err := tree.Resolve(r.FS, name, nil)
	if err != nil || seen[resolved] {
		return nil
	}
	seen[resolved] = true
	if !info.IsDir() {
		return [][]byte{r.Summary(resolved).Text}
	}
	k := r.Kustomization(resolved)
	if k == nil {
		return nil
	}
	var texts [][]byte
	for _, entry := range slices.Concat(slices.Concat(kustomize.Includes(k)...), kustomize.Patches(k)) {
		if kustomize.Inline(entry) {
			texts = append(texts, []byte(entry))
		} else {
			texts = append(texts, textsBelow(r, path.Join(resolved, entry), seen)...)
		}
	}
	return texts
}

// TopKustomizations returns the folders of those that no other includes, other than Components.
func TopKustomizations(r *Revision, toolKinds []schema.GroupKind) []string {
	included := r.AllNamed().Folders
	return slices.DeleteFunc(slices.Clone(r.Folders()), func(dir string) bool {
		k := r.Kustomization(dir)
		if k == nil {
			k = r.Other().Kustomization(dir)
		}
		// A deployer object is sometimes saved under the same file name.
		file := kustomize.Find(r.FS, dir)
		notKustomize := r.Summary(file).Holds(toolKinds) || r.IsTemplate(file)
		return included[dir] && !InClosedCycle(r, dir) || notKustomize || k != nil && k.Kind == types.ComponentKind
	})
}

// InClosedCycle reports whether a kustomization is among some that only include each other.
// It has to count as a root, or nothing would report the cycle.
func InClosedCycle(r *Revision, dir string) bool {
	below := NewInputs()
	maps.Copy(below.Folders, directInputs(r, dir).Folders)
	below.follow(r)
	if !below.Folders[dir] {
		return false
	}
	return !slices.ContainsFunc(r.Folders(), func(other string) bool { return directInputs(r, other).Folders[dir] && !below.Folders[other] })
}
