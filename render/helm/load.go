package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"
	"k8s.io/utils/lru"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/worker"
)

// Limits on a chart with its dependencies. The size is Helm's own.
const (
	maxSize    = 100 << 20
	maxFiles   = 20_000
	maxNesting = 40
)

// A folder is a place in one of the worker's trees.
type folder struct {
	files worker.Tree
	name  string
	// packaged means that .helmignore has been applied already.
	packaged     bool
	inRepository bool
	// archive is the digest of the archive whose files the tree holds, if it is known.
	archive string
}

func (f folder) join(name string) folder {
	f.name = path.Join(f.name, name)
	return f
}

// errorAt blames a file, which an error names apart only if it is in the repository.
func (f folder) errorAt(line int, cause string) *fault {
	if f.inRepository {
		return &fault{Error: build.Error{File: f.name, Line: line, Message: cause}}
	}
	return errorf("%s: %s", f.name, cause)
}

// A chartLoader reads one chart and its dependencies.
type chartLoader struct {
	parent      *worker.Parent
	origins     origins
	crdFiles    crdFiles
	warnings    []finding.Warning
	size, count int
}

// top returns the folder that a job's paths start at.
func (j Job) top(parent *worker.Parent) folder {
	return folder{files: parent.Tree(j.Tree), name: ".", packaged: j.Packaged, inRepository: j.InRepository, archive: j.Archive}
}

func (l *chartLoader) load(at folder, depth int) (*chart.Chart, *fault) {
	if depth > maxNesting {
		return nil, at.errorAt(0, "the chart depends on itself")
	}
	files, err := l.readOnce(at)
	if err != nil {
		return nil, errorf("%v", err)
	}
	l.crdFiles.locate(at, files)
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, explainLoad(at, files, err)
	}
	return loaded, l.addDependencies(loaded, at, depth)
}

// explainLoad finds the line of a syntax error, which Helm's message leaves to the reader.
func explainLoad(at folder, files []*archive.BufferedFile, err error) *fault {
	for _, file := range files {
		if file.Name != "Chart.yaml" && file.Name != "values.yaml" {
			continue
		}
		if _, failure := parseValues(at.join(file.Name), file.Data); failure != nil {
			return failure
		}
	}
	return at.errorAt(0, "the chart is not valid: "+secret.DropDumps(err.Error()))
}

// A readArchive is the files of a chart in an archive, and how many entries its folders have.
type readArchive struct {
	files       []*archive.BufferedFile
	size, count int
}

// readArchives holds the last few, since many releases have the same chart, and each file is a request to the parent.
var readArchives = lru.New(4)

// readOnce is read, from memory if an earlier job has read the same archive.
func (l *chartLoader) readOnce(at folder) ([]*archive.BufferedFile, error) {
	const largestKept = 16 << 20
	isFirstChart := l.count == 0
	if at.archive == "" || !isFirstChart {
		return l.read(at)
	}
	key := [2]string{at.archive, at.name}
	cached, _ := readArchives.Get(key)
	if known, found := cached.(readArchive); found {
		l.size, l.count = known.size, known.count
		return known.files, nil
	}
	files, err := l.read(at)
	// A chart that is itself a file is not counted.
	if err == nil && l.count > 0 && l.size <= largestKept {
		readArchives.Add(key, readArchive{files, l.size, l.count})
	}
	return files, err
}

func (l *chartLoader) read(at folder) ([]*archive.BufferedFile, error) {
	_, isDir, err := at.files.Resolve(at.name)
	if err != nil {
		return nil, err
	}
	if !isDir {
		content, err := at.files.Content(at.name)
		if err != nil {
			return nil, err
		}
		return archive.LoadArchiveFiles(bytes.NewReader(content))
	}
	rules, err := ignoreRules(at)
	if err != nil {
		return nil, err
	}
	return l.readFolder(at, "", rules)
}

func ignoreRules(at folder) (*ignore.Rules, error) {
	if at.packaged {
		return ignore.Empty(), nil
	}
	name := path.Join(at.name, ignore.HelmIgnore)
	content, err := at.files.Content(name)
	if err != nil && !errors.Is(err, tree.ErrMissing) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	rules.AddDefaults()
	return rules, nil
}

// readFolder returns the files below a subfolder of a chart. The parent follows symlinks, within its tree.
func (l *chartLoader) readFolder(at folder, dir string, rules *ignore.Rules) ([]*archive.BufferedFile, error) {
	if strings.Count(dir, "/") > maxNesting {
		return nil, &tree.Error{Path: at.name, Cause: tree.ErrLoop}
	}
	entries, err := at.files.ReadDir(path.Join(at.name, dir))
	if err != nil {
		return nil, err
	}
	var files []*archive.BufferedFile
	for _, entry := range entries {
		l.count++
		if l.count > maxFiles {
			return nil, fmt.Errorf("the chart has more than the limit of %d files", maxFiles)
		}
		found, err := l.readEntry(at, path.Join(dir, entry.Name()), entry.Type(), rules)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func (l *chartLoader) readEntry(at folder, name string, mode fs.FileMode, rules *ignore.Rules) ([]*archive.BufferedFile, error) {
	full := path.Join(at.name, name)
	if mode&fs.ModeSymlink != 0 && tree.IsDir(at.files, full) {
		mode = fs.ModeDir
	}
	if rules.Ignore(name, tree.Info(name, mode)) {
		return nil, nil
	}
	if mode.IsDir() {
		return l.readFolder(at, name, rules)
	}
	content, err := at.files.Content(full)
	if err != nil {
		return nil, err
	}
	l.size += len(content)
	if l.size > maxSize {
		return nil, fmt.Errorf("the chart is larger than the limit of %d MiB", maxSize>>20)
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if name == "Chart.yaml" || strings.HasPrefix(name, "templates/") {
		content = manifest.UTF8(content)
	}
	if at.inRepository && len(content) > 0 {
		l.origins[&content[0]] = full
	}
	return []*archive.BufferedFile{{Name: name, Data: content}}, nil
}

// addDependencies adds those that are not under charts/. Helm needs them all, even the disabled ones.
func (l *chartLoader) addDependencies(c *chart.Chart, at folder, depth int) *fault {
	vendored := slices.Clone(c.Dependencies())
	for _, wanted := range c.Metadata.Dependencies {
		hasName := func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }
		satisfies := func(sub *chart.Chart) bool { return hasName(sub) && allows(wanted, sub.Metadata.Version) }
		if slices.ContainsFunc(vendored, hasName) || slices.ContainsFunc(c.Dependencies(), satisfies) {
			continue
		}
		from, failure := l.locate(c, wanted, at)
		if failure != nil {
			return failure
		}
		sub, failure := l.load(from, depth+1)
		if failure != nil {
			return failure
		}
		if !allows(wanted, sub.Metadata.Version) {
			cause := fmt.Sprintf("the dependency %s has version %s, but %s is needed", wanted.Name, sub.Metadata.Version, wanted.Version)
			return at.join("Chart.yaml").errorAt(0, cause)
		}
		c.AddDependency(sub)
	}
	return nil
}

func allows(wanted *chart.Dependency, version string) bool {
	return wanted.Version == "" || chartutil.IsCompatibleRange(wanted.Version, version)
}

func (l *chartLoader) locate(c *chart.Chart, wanted *chart.Dependency, at folder) (folder, *fault) {
	scheme, rest, _ := strings.Cut(wanted.Repository, "://")
	switch {
	case wanted.Repository == "":
		return folder{}, at.join("Chart.yaml").errorAt(0, "the dependency "+wanted.Name+" is not under charts/ and has no repository")
	case scheme == "file" && path.IsAbs(rest):
		return folder{}, at.join("Chart.yaml").errorAt(0, "the dependency "+wanted.Name+" is outside the repository")
	case scheme == "file":
		return at.join(rest), nil
	case scheme != "http" && scheme != "https" && scheme != "oci":
		repository := fetch.Redact(wanted.Repository)
		return folder{}, unavailablef("the dependency %s comes from %s, which is no http, https or oci URL", wanted.Name, repository)
	}
	ref := fetch.Ref{Kind: fetch.HelmRepository, URL: wanted.Repository, Chart: wanted.Name, Version: l.lockedVersion(c, wanted)}
	files, err := l.parent.Mount(ref)
	if err != nil {
		return folder{}, unavailablef("the dependency %s cannot be fetched: %v", ref, err)
	}
	return folder{files: files, name: ".", packaged: true}, nil
}

func (l *chartLoader) lockedVersion(c *chart.Chart, wanted *chart.Dependency) string {
	if c.Lock == nil {
		return wanted.Version
	}
	for _, locked := range c.Lock.Dependencies {
		if locked != nil && locked.Name == wanted.Name && allows(wanted, locked.Version) {
			return locked.Version
		}
	}
	l.warnings = append(l.warnings, finding.StaleLock.Warn(c.Name(), wanted.Name+" "+wanted.Version))
	return wanted.Version
}

// clone copies all that Helm changes when it enables dependencies. It also puts them in a fixed order.
func clone(c *chart.Chart) *chart.Chart {
	copied := *c
	copied.Metadata = new(*c.Metadata)
	copied.Metadata.Dependencies = slices.Clone(c.Metadata.Dependencies)
	for i, dependency := range copied.Metadata.Dependencies {
		copied.Metadata.Dependencies[i] = new(*dependency)
	}
	var subcharts []*chart.Chart
	for _, sub := range c.Dependencies() {
		subcharts = append(subcharts, clone(sub))
	}
	slices.SortFunc(subcharts, func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(b.Metadata.Version, a.Metadata.Version))
	})
	copied.SetDependencies(subcharts...)
	return &copied
}

// withDependencies returns a chart and all those below it.
func withDependencies(c *chart.Chart) []*chart.Chart {
	all := []*chart.Chart{c}
	for _, sub := range c.Dependencies() {
		all = append(all, withDependencies(sub)...)
	}
	return all
}
