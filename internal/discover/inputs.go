package discover

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/directory"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/kustomize"
)

// inputs are what a build reads in the repository. When in doubt, they hold too much.
type inputs struct {
	// files also holds the symlinks on the way, and the files that are named but missing.
	files map[string]bool
	// manifests are the files among them that hold whole objects.
	manifests map[string]bool
	// trees are folders of which anything may be read, and folders those whose kustomization is built.
	trees, folders map[string]bool
}

func newInputs() *inputs {
	return &inputs{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

func (in *inputs) merge(other *inputs) {
	maps.Copy(in.files, other.files)
	maps.Copy(in.manifests, other.manifests)
	maps.Copy(in.trees, other.trees)
	maps.Copy(in.folders, other.folders)
}

// reads reports whether a file is among the inputs, by its name or in a tree.
func (in *inputs) reads(name string) bool {
	return in.files[name] || in.trees[name] || slices.ContainsFunc(kustomize.Parents(name), func(dir string) bool { return in.trees[dir] })
}

// addFile returns the real path, and whether it is a folder.
func (in *inputs) addFile(r *revision, name string) (string, bool) {
	in.files[name] = true
	resolved, info, err := tree.Resolve(r.fsys, name, func(link string) { in.files[link] = true })
	if err != nil {
		return name, false
	}
	in.files[resolved] = true
	return resolved, info.IsDir()
}

func (in *inputs) addInclude(r *revision, name string) {
	resolved, isDir := in.addFile(r, name)
	if isDir {
		in.folders[resolved] = true
		return
	}
	in.manifests[name] = true
	in.manifests[resolved] = true
}

func (in *inputs) addTree(r *revision, dir string) {
	resolved, _ := in.addFile(r, dir)
	in.trees[dir] = true
	in.trees[resolved] = true
}

// follow adds what the kustomizations among the inputs read, and so on down.
func (in *inputs) follow(r *revision) {
	for pending := slices.Collect(maps.Keys(in.folders)); len(pending) > 0; pending = pending[1:] {
		direct := r.directInputs(pending[0])
		for folder := range direct.folders {
			if !in.folders[folder] {
				pending = append(pending, folder)
			}
		}
		in.merge(direct)
	}
}

func isLocal(source deployer.Source) bool {
	return source.From == fetch.Ref{} && source.Format != deployer.FormatGenerated
}

// isChart reports whether a source is known to be a chart, without fetching it.
func (r *revision) isChart(source deployer.Source) bool {
	return source.Format == deployer.FormatChart || isLocal(source) && kustomize.FormatOf(r.fsys, source) == deployer.FormatChart
}

func encode[T deployer.App | deployer.Source](value T) string {
	// Both are plain data, which always encodes.
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// inputsOf returns all that building a source reads. The caller must not change it.
func (r *revision) inputsOf(source deployer.Source) *inputs {
	source.Substitution, source.Generated = nil, nil
	all, _ := r.inputs.Get(encode(source), func() (*inputs, error) {
		all := newInputs()
		for _, name := range source.AlsoReads {
			all.addFile(r, name)
		}
		if source.Chart != nil && (!isLocal(source) || r.isChart(source)) {
			all.addChart(r, source)
		}
		if isLocal(source) && !r.isChart(source) {
			all.addFolder(r, source)
		}
		if isLocal(source) && source.Artifact != nil {
			all.addIgnoreFiles(r, source.Artifact)
		}
		return all, nil
	})
	return all
}

func (in *inputs) addChart(r *revision, source deployer.Source) {
	files, folders := helm.Inputs(r.fsys, source)
	for _, name := range files {
		in.addFile(r, name)
	}
	for _, dir := range folders {
		in.addTree(r, dir)
	}
}

func (in *inputs) addFolder(r *revision, source deployer.Source) {
	asFiles := kustomize.Find(r.fsys, source.Path) == "" || kustomize.FormatOf(r.fsys, source) == deployer.FormatDirectory
	if !tree.IsDir(r.fsys, source.Path) || !asFiles {
		in.addInclude(r, source.Path)
	} else {
		in.addFile(r, source.Path)
		entries, err := directory.List(r.fsys, source)
		if err != nil {
			in.trees[source.Path] = true
		}
		for _, entry := range entries {
			in.addInclude(r, entry)
			if source.Directory.Jsonnet != nil && path.Ext(entry) == ".jsonnet" {
				in.addImports(r, entry, source.Directory.Jsonnet.Libraries)
			}
		}
	}
	in.addNamed(r, source.Path, &source.Kustomize.Overlay)
	in.follow(r)
}

// jsonnetImport finds every import, since Jsonnet allows only a literal there.
var jsonnetImport = regexp.MustCompile(`\bimport(?:str|bin)?\s*@?["']([^"']+)["']`)

func (in *inputs) addImports(r *revision, file string, libraries []string) {
	for _, match := range jsonnetImport.FindAllSubmatch(r.summary(file).text, -1) {
		for _, dir := range append([]string{path.Dir(file)}, libraries...) {
			if name := path.Join(".", dir, string(match[1])); !in.files[name] {
				in.addFile(r, name)
				in.addImports(r, name, libraries)
			}
		}
	}
}

// addIgnoreFiles adds the changed ones if they let in or leave out an input. That may be one anywhere,
// since a rule in any folder turns the default rules off.
func (in *inputs) addIgnoreFiles(r *revision, artifact *deployer.Artifact) {
	changed := slices.DeleteFunc(slices.Collect(maps.Keys(r.changes.files)), func(name string) bool { return path.Base(name) != kustomize.IgnoreFile })
	if len(changed) == 0 {
		return
	}
	here, there := kustomize.Artifact(r.fsys, artifact), kustomize.Artifact(r.other.fsys, artifact)
	read := slices.Collect(maps.Keys(in.files))
	for dir := range in.trees {
		read = append(read, filesBelow(r.fsys, dir)...)
	}
	isHeld := func(artifact fs.FS, name string) bool {
		_, err := fs.Lstat(artifact, name)
		return err == nil
	}
	if slices.ContainsFunc(read, func(name string) bool { return isHeld(here, name) != isHeld(there, name) }) {
		for _, name := range changed {
			in.files[name] = true
		}
	}
}

// differs reports whether building a source could read anything different on the other side.
func (r *revision) differs(source deployer.Source) bool {
	return r.changes.differ(r.inputsOf(source), r.other.inputsOf(source))
}

func (c *changes) differ(a, b *inputs) bool {
	return !maps.Equal(a.files, b.files) || c.touchesAny(a) || c.touchesAny(b)
}
