package helmfile

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/worker"
)

var (
	anyName     = regexp.MustCompile(`\.(ya?ml|gotmpl)$`)
	defaultName = regexp.MustCompile(`(^|/)(helmfile|helmfile\.d/[^/]+)\.ya?ml(\.gotmpl)?$`)
	// A template is no YAML until it is rendered, so these go by its lines.
	releaseList  = regexp.MustCompile(`(?m)^releases:(\s|#.*)*(-|\[|\{\{)`)
	helmfileList = regexp.MustCompile(`(?m)^helmfiles:`)
	namesChart   = regexp.MustCompile(`(?m)(^|[\s{,])chart:\s|^(bases|helmDefaults):`)
	objectLine   = regexp.MustCompile(`(?m)^kind:`)

	fluxRelease = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
)

// isHelmfile goes by a file's name, or else by its content, since helmfile -f takes any name.
func isHelmfile(repository deployer.Repository, name string) bool {
	if defaultName.MatchString(name) {
		return true
	}
	// The settings of other tools, diffbot's among them, list releases too.
	isHidden := strings.HasPrefix(path.Base(name), ".")
	if !anyName.MatchString(name) || isHidden {
		return false
	}
	text := repository.Text(name)
	content := string(text)
	if !strings.Contains(content, "releases:") && !strings.Contains(content, "helmfiles:") {
		return false
	}
	listsReleases := helmfileList.Match(text) || releaseList.Match(text) && namesChart.Match(text)
	isChartValues := tree.Exists(repository.FS, path.Join(path.Dir(name), "Chart.yaml"))
	return listsReleases && !isChartValues && !objectLine.Match(text)
}

// Declarations implements [deployer.FileTool].
func (t Tool) Declarations(ctx context.Context, repository deployer.Repository) []deployer.Declaration {
	var names []string
	readings := map[string]reading{}
	included := map[string]bool{}
	for _, name := range repository.Names {
		if !isHelmfile(repository, name) {
			continue
		}
		read, err := readTask.Run(ctx, t.Workers, &worker.Access{Trees: []fs.FS{repository.FS}}, name)
		if err != nil {
			whole := unreadable(name, err)
			whole.Inputs = mentioned(repository.FS, name)
			read = reading{Releases: []entry{whole}}
		}
		names = append(names, name)
		readings[name] = read
		for _, other := range read.Included {
			// Of two files that include each other, one must still be reported.
			included[other] = included[other] || other != name && !slices.Contains(readings[other].Included, name)
		}
	}
	var found []deployer.Declaration
	for _, name := range names {
		if included[name] {
			continue
		}
		releases := withoutBootstrap(repository, name, readings[name].Releases)
		for _, e := range t.readInputs(ctx, repository.FS, releases) {
			d := deployer.Declaration{Object: e.object(), Entry: entryPath(name), Consulted: e.Consulted, WholeFile: e.WholeFile}
			if e.Environment != defaultEnvironment {
				d.Environment = e.Environment
			}
			found = append(found, d)
		}
	}
	return found
}

// readInputs is [withInputs] on a worker. An unknown release must change with its inputs even if that fails.
func (t Tool) readInputs(ctx context.Context, files fs.FS, releases []entry) []entry {
	if !slices.ContainsFunc(releases, func(e entry) bool { return len(e.Inputs) > 0 }) {
		return releases
	}
	complete, err := inputsTask.Run(ctx, t.Workers, &worker.Access{Trees: []fs.FS{files}}, releases)
	if err != nil {
		return withInputs(files, releases)
	}
	return complete
}

// entryPath returns the folder in which helmfile finds a file by itself, or else the file.
func entryPath(name string) string {
	if !defaultName.MatchString(name) {
		return name
	}
	return path.Clean(strings.TrimSuffix(path.Dir(name), "helmfile.d"))
}

// withoutBootstrap leaves out the releases that a file installs only until Flux takes them over. One name in
// common does not show that, as the file may serve another cluster.
func withoutBootstrap(repository deployer.Repository, name string, releases []entry) []entry {
	isBootstrap := strings.Contains(name, "bootstrap")
	others := slices.DeleteFunc(slices.Clone(releases), func(e entry) bool {
		if e.WholeFile {
			return isBootstrap && slices.ContainsFunc(repository.Names, func(file string) bool {
				return anyName.MatchString(file) && strings.Contains(string(repository.Text(file)), fluxRelease.Group+"/")
			})
		}
		return repository.Holds(manifest.ID{GroupKind: fluxRelease, Name: e.Name})
	})
	if isBootstrap || len(others) == 0 {
		return others
	}
	return releases
}
