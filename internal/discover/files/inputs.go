package files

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

// Inputs are what a build reads in the repository. When in doubt, they hold too much.
type Inputs struct {
	// Files also holds the symlinks on the way, and the files that are named but missing.
	Files map[string]bool
	// Manifests are the files among them that hold whole objects.
	Manifests map[string]bool
	// Trees are folders of which anything may be read, and Folders those whose kustomization is built.
	Trees, Folders map[string]bool
	// broken are the trees that stand for a kustomization which cannot be read.
	broken map[string]bool
}

// NewInputs returns those of a build that reads nothing.
func NewInputs() *Inputs {
	return &Inputs{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

// Merge adds the inputs of another build.
func (in *Inputs) Merge(other *Inputs) {
	maps.Copy(in.Files, other.Files)
	maps.Copy(in.Manifests, other.Manifests)
	maps.Copy(in.Trees, other.Trees)
	maps.Copy(in.Folders, other.Folders)
	maps.Copy(in.broken, other.broken)
}

// Reads reports whether a file is among the inputs, by its name or in a tree.
func (in *Inputs) Reads(name string) bool {
	return in.Files[name] || in.Trees[name] || slices.ContainsFunc(kustomize.Parents(name), func(dir string) bool { return in.Trees[dir] })
}

// addFile returns the real path, and whether it is a folder.
func (in *Inputs) addFile(r *Revision, name string) (string, bool) {
	in.Files[name] = true
	resolved, info, err := tree.Resolve(r.FS, name, func(link string) { in.Files[link] = true })
	if err != nil {
		return name, false
	}
	in.Files[resolved] = true
	return resolved, info.IsDir()
}

func (in *Inputs) addInclude(r *Revision, name string) {
	resolved, isDir := in.addFile(r, name)
	if isDir {
		in.Folders[resolved] = true
		return
	}
	in.Manifests[name] = true
	in.Manifests[resolved] = true
}

// AddTree adds a folder of which anything may be read.
func (in *Inputs) AddTree(r *Revision, dir string) {
	resolved, _ := in.addFile(r, dir)
	in.Trees[dir] = true
	in.Trees[resolved] = true
}

// follow adds what the kustomizations among the inputs read, and so on down.
func (in *Inputs) follow(r *Revision) {
	for pending := slices.Collect(maps.Keys(in.Folders)); len(pending) > 0; pending = pending[1:] {
		direct := directInputs(r, pending[0])
		for folder := range direct.Folders {
			if !in.Folders[folder] {
				pending = append(pending, folder)
			}
		}
		in.Merge(direct)
	}
}

// IsLocal reports whether a source is a path in the revision itself.
func IsLocal(source deployer.Source) bool {
	return source.From == fetch.Ref{} && source.Format != deployer.FormatGenerated
}

// IsChart reports whether a source is known to be a chart, without fetching it.
func (r *Revision) IsChart(source deployer.Source) bool {
	return source.Format == deployer.FormatChart || IsLocal(source) && kustomize.FormatOf(r.FS, source) == deployer.FormatChart
}

// Encode returns settings in a form that can be compared.
func Encode[T deployer.App | deployer.Source](value T) string {
	// Both are plain data, which always encodes.
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// InputsOf returns all that building a source reads. The caller must not change it.
func (r *Revision) InputsOf(source deployer.Source) *Inputs {
	source.Substitution, source.Generated = nil, nil
	return r.inputs.Value(Encode(source), func() *Inputs {
		all := NewInputs()
		for _, name := range source.AlsoReads {
			all.addFile(r, name)
		}
		if source.Chart != nil && (!IsLocal(source) || r.IsChart(source)) {
			all.addChart(r, source)
		}
		if IsLocal(source) && !r.IsChart(source) {
			all.addFolder(r, source)
		}
		if IsLocal(source) && source.Artifact != nil {
			all.addIgnoreFiles(r, source.Artifact)
		}
		return all
	})
}

func (in *Inputs) addChart(r *Revision, source deployer.Source) {
	files, folders := helm.Inputs(r.FS, source)
	for _, name := range files {
		in.addFile(r, name)
	}
	for _, dir := range folders {
		in.AddTree(r, dir)
	}
}

func (in *Inputs) addFolder(r *Revision, source deployer.Source) {
	asFiles := kustomize.Find(r.FS, source.Path) == "" || kustomize.FormatOf(r.FS, source) == deployer.FormatDirectory
	if !tree.IsDir(r.FS, source.Path) || !asFiles {
		in.addInclude(r, source.Path)
	} else {
		in.addFile(r, source.Path)
		entries, err := directory.List(r.FS, source)
		if err != nil {
			in.Trees[source.Path] = true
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

func (in *Inputs) addImports(r *Revision, file string, libraries []string) {
	for _, match := range jsonnetImport.FindAllSubmatch(r.Summary(file).Text, -1) {
		for _, dir := range append([]string{path.Dir(file)}, libraries...) {
			if name := path.Join(".", dir, string(match[1])); !in.Files[name] {
				in.addFile(r, name)
				in.addImports(r, name, libraries)
			}
		}
	}
}

// addIgnoreFiles adds the changed ones if they let in or leave out an input. That may be one anywhere,
// since a rule in any folder turns the default rules off.
func (in *Inputs) addIgnoreFiles(r *Revision, artifact *deployer.Artifact) {
	changed := slices.DeleteFunc(slices.Collect(maps.Keys(r.Change.Paths)), func(name string) bool { return path.Base(name) != kustomize.IgnoreFile })
	if len(changed) == 0 {
		return
	}
	here, there := kustomize.Artifact(r.FS, artifact), kustomize.Artifact(r.Other().FS, artifact)
	read := slices.Collect(maps.Keys(in.Files))
	for dir := range in.Trees {
		read = append(read, Below(r.FS, dir)...)
	}
	isHeld := func(artifact fs.FS, name string) bool {
		_, err := fs.Lstat(artifact, name)
		return err == nil
	}
	if slices.ContainsFunc(read, func(name string) bool { return isHeld(here, name) != isHeld(there, name) }) {
		for _, name := range changed {
			in.Files[name] = true
		}
	}
}
