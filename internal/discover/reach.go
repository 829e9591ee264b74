package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/tree"
)

// A reach is what a build reads. When in doubt, it holds too much.
type reach struct {
	// files also holds the symlinks on the way, and the files that are named but missing.
	files map[string]bool
	// manifests are the files among them that hold whole objects.
	manifests map[string]bool
	// trees are folders of which anything may be read, and folders those whose kustomization is built.
	trees, folders map[string]bool
}

func newReach() *reach {
	return &reach{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

// reach returns all that building a root reads.
func (r *revision) reach(root Root) *reach {
	all := newReach()
	switch {
	case root.Unrendered != "":
		all.trees[root.Path] = true
	case tree.IsDir(r.fsys, root.Path) && kustomize.Find(r.fsys, root.Path) == "":
		r.addFile(all, root.Path)
		build := root.Spec.Build
		build.Directory.Recurse = build.Directory.Recurse || build.Tool == ""
		entries, err := kustomize.ListFolder(r.fsys, build.Source(root.Path))
		if err != nil {
			all.trees[root.Path] = true
		}
		for _, entry := range entries {
			r.addInclude(all, entry)
		}
	default:
		r.addInclude(all, root.Path)
	}
	if root.Spec.Build.Tool == deployer.ArgoCD {
		for _, name := range overrideFiles(root.Deployer, root.Path) {
			r.addFile(all, name)
		}
	}
	r.addNamed(all, root.Path, &root.Spec.Build.Overlay)
	r.follow(all)
	return all
}

// follow adds what the kustomizations in a reach read, and so on down.
func (r *revision) follow(all *reach) {
	for pending := slices.Collect(maps.Keys(all.folders)); len(pending) > 0; pending = pending[1:] {
		direct := r.directReach(pending[0])
		maps.Copy(all.files, direct.files)
		maps.Copy(all.manifests, direct.manifests)
		maps.Copy(all.trees, direct.trees)
		for folder := range direct.folders {
			if !all.folders[folder] {
				all.folders[folder], pending = true, append(pending, folder)
			}
		}
	}
}

// directReach returns what one kustomization names itself.
func (r *revision) directReach(dir string) *reach {
	direct, _ := r.direct.Get(dir, func() (*reach, error) {
		direct := newReach()
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			r.addFile(direct, path.Join(dir, name))
		}
		k := r.kustomization(dir)
		if k == nil {
			// While it is broken, what it included is still not a root of its own.
			direct.trees[dir] = true
			k = r.other.kustomization(dir)
		}
		if k != nil && kustomize.Find(r.fsys, dir) != "" {
			r.addNamed(direct, dir, k)
		}
		return direct, nil
	})
	return direct
}

func (r *revision) addNamed(to *reach, dir string, k *types.Kustomization) {
	local := func(entries ...[]string) (paths []string) {
		for _, entry := range slices.Concat(entries...) {
			if !kustomize.Inline(entry) && !kustomize.IsRemote(entry) {
				paths = append(paths, path.Join(dir, entry))
			}
		}
		return paths
	}
	for _, name := range local(slices.Concat(kustomize.Includes(k), kustomize.Plugins(k))...) {
		r.addInclude(to, name)
	}
	configMaps, secrets := kustomize.GeneratorFiles(k)
	for _, name := range local(configMaps, secrets, kustomize.Patches(k), kustomize.Settings(k)) {
		r.addFile(to, name)
	}
	for _, chart := range kustomize.Charts(k) {
		r.addTree(to, path.Join(dir, chart.Dir()))
		for _, name := range local(chart.Values()) {
			r.addFile(to, name)
		}
	}
	for _, entry := range slices.Concat(kustomize.Plugins(k)...) {
		r.addPluginFiles(to, dir, entry)
	}
}

// addPluginFiles takes every string in a plugin's configuration that is a path for one that it reads.
func (r *revision) addPluginFiles(to *reach, dir, entry string) {
	texts := [][]byte{[]byte(entry)}
	if !kustomize.Inline(entry) {
		texts = r.textsBelow(path.Join(dir, entry), map[string]bool{})
	}
	for _, text := range texts {
		for _, document := range manifest.Documents(manifest.UTF8(text)) {
			var settings map[string]any
			if manifest.CheckAliases(document) != nil || yaml.Unmarshal(document, &settings) != nil {
				continue
			}
			if settings["kind"] == "HelmChartInflationGenerator" {
				var chart kustomize.Chart
				if yaml.Unmarshal(document, &chart) == nil {
					r.addTree(to, path.Join(dir, chart.Dir()))
				}
			}
			manifest.EachString(settings, func(value string) {
				name := path.Join(dir, value[strings.Index(value, "=")+1:])
				for _, side := range []*revision{r, r.other} {
					if _, info, err := tree.Resolve(side.fsys, name, nil); err == nil && !info.IsDir() {
						r.addFile(to, name)
					}
				}
			})
		}
	}
}

// textsBelow returns a file, or the resources and patches of a kustomization and those that it includes.
func (r *revision) textsBelow(name string, seen map[string]bool) [][]byte {
	resolved, info, err := tree.Resolve(r.fsys, name, nil)
	if err != nil || seen[resolved] {
		return nil
	}
	if seen[resolved] = true; !info.IsDir() {
		content, _ := tree.ReadFile(r.fsys, resolved)
		return [][]byte{content}
	}
	k := r.kustomization(resolved)
	if k == nil {
		return nil
	}
	var texts [][]byte
	for _, entry := range slices.Concat(slices.Concat(kustomize.Includes(k)...), kustomize.Patches(k)) {
		if kustomize.Inline(entry) {
			texts = append(texts, []byte(entry))
		} else {
			texts = append(texts, r.textsBelow(path.Join(resolved, entry), seen)...)
		}
	}
	return texts
}

// addFile returns the real path, and whether it is a folder.
func (r *revision) addFile(to *reach, name string) (string, bool) {
	to.files[name] = true
	resolved, info, err := tree.Resolve(r.fsys, name, func(link string) { to.files[link] = true })
	if err != nil {
		return name, false
	}
	to.files[resolved] = true
	return resolved, info.IsDir()
}

func (r *revision) addInclude(to *reach, name string) {
	if resolved, isDir := r.addFile(to, name); isDir {
		to.folders[resolved] = true
	} else {
		to.manifests[name], to.manifests[resolved] = true, true
	}
}

func (r *revision) addTree(to *reach, dir string) {
	resolved, _ := r.addFile(to, dir)
	to.trees[dir], to.trees[resolved] = true, true
	for _, name := range r.files() {
		// A symlink in it may lead elsewhere.
		if tree.Within(name, resolved) {
			if linked, isDir := r.addFile(to, name); isDir {
				to.trees[linked] = true
			}
		}
	}
}
