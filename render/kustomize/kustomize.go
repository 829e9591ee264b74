// Package kustomize builds a kustomization.
//
// [Build] runs in a worker. The rest of what is exported reads kustomizations without building them.
// A build reads and checks all kustomizations ahead of kustomize (load.go), which then runs on those files alone (trees.go).
package kustomize

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/shard"
	"github.com/org/diffbot/render/worker"
)

// A Job is a source to build from the first tree of the access, which [Artifact] has already filtered.
type Job struct {
	Source deployer.Source
	// NoCharts says why charts are switched off, if they are.
	NoCharts string
	// Capabilities may be nil until a build gives [ErrNeedsCapabilities].
	Capabilities *helm.Capabilities
	Decrypted    helm.Decrypted
	// Resources are the paths for the kustomization that the deployer generates, in a folder that has none.
	Resources []string
	// WithoutRemotes leaves out the entries that are URLs and the objects that they may edit, which then count as unavailable.
	WithoutRemotes bool
}

// A Result is what a job builds to.
type Result struct {
	// Manifests are in the order in which kubectl would apply them.
	Manifests build.Manifests
	// Files are those of the job's own tree that objects were read from.
	Files []string
	// LacksLocal means that the objects of some local folder were left out, since something remote may edit them.
	LacksLocal bool
	// Charts are the helmCharts that were rendered.
	Charts   []helm.Info
	Warnings []finding.Warning
}

// Build builds the kustomization in a folder. With the error for a part that is unavailable, it returns the other objects.
func Build(parent *worker.Parent, job Job, dir string) (Result, error) {
	l, err := load(parent, job, dir)
	if err != nil {
		return Result{}, err
	}
	uses, count, err := l.uses()
	if err != nil {
		return Result{}, err
	}
	origins := markDocuments(l, uses)
	withholdLargeData(l, origins.marked)
	files := newDisk(l)
	var outputs []output
	sharded := false
	if count >= shard.MinObjects {
		outputs, sharded = buildInShards(l, files, shard.Size)
	}
	if !sharded {
		outputs, err = buildWhole(l, files)
		if err != nil && l.inflated.unavailable != nil {
			outputs, err = buildIncomplete(l, uses, err)
		}
		if err != nil && l.inflated.unavailable != nil && firstSyntaxError(l) == nil {
			// A replacement may need the missing objects.
			return Result{}, l.inflated.unavailable
		}
		if err != nil {
			failure := explain(l, err)
			failure.Plugin = mayRunPlugins(job) && needsPlugin(l, err)
			failure.Unavailable = failure.Plugin
			return Result{}, failure
		}
	}
	sortOutput(outputs, l.root.k.SortOptions)
	result := Result{Charts: l.inflated.charts, Warnings: l.inflated.warnings}
	for _, o := range outputs {
		m := &manifest.Manifest{Object: &manifest.Object{}, Origin: origins.of(o)}
		if kubejson.Unmarshal(o.json, &m.Object.Object) != nil {
			const format = "an object is nested deeper than the limit of %d levels, or holds a number out of range"
			return Result{}, fmt.Errorf(format, manifest.MaxDepth)
		}
		maps.Copy(m.Object.Object, origins.withheld(o))
		result.Manifests = append(result.Manifests, withChartMark(m))
	}
	for _, f := range l.sortedFiles() {
		if f.roles&asResource != 0 && f.path.tree == 0 && !f.isAdded {
			result.Files = append(result.Files, f.path.name)
		}
	}
	if l.inflated.unavailable != nil {
		// The charts that are left would read as all that there are.
		result.Charts = nil
		for _, f := range l.folders {
			result.LacksLocal = result.LacksLocal || f.isLeftOut
		}
		return result, l.inflated.unavailable
	}
	return result, nil
}

// FormatOf returns the format in which a source is built, which is never [deployer.Detect].
func FormatOf(fsys fs.FS, source deployer.Source) deployer.Format {
	if source.Format != deployer.Detect {
		return source.Format
	}
	fsys = Artifact(fsys, source.Artifact)
	switch {
	case Find(fsys, source.Path) != "":
		return deployer.FormatKustomize
	case source.Chart != nil && isFile(fsys, path.Join(source.Path, "Chart.yaml")):
		return deployer.FormatChart
	case source.Kustomize.Generate:
		return deployer.FormatKustomize
	}
	return deployer.FormatDirectory
}

func isFile(fsys fs.FS, name string) bool {
	_, info, err := tree.Resolve(fsys, name, nil)
	return err == nil && !info.IsDir()
}

// Parents returns the folders above dir, from the top down.
func Parents(dir string) []string {
	var above []string
	for dir != "." && dir != "/" && dir != ".." {
		dir = path.Dir(dir)
		above = append(above, dir)
	}
	slices.Reverse(above)
	return above
}
