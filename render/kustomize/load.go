package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render/worker"
)

// A loader reads every kustomization before kustomize does. It checks each file while it knows who
// names it, since kustomize hides some errors and buries the others.
type loader struct {
	layout
	job Job
	// objects counts those in the files so far.
	objects int
	// namespace is that of the nearest kustomization above the one being loaded.
	namespace string
	// chartNamespaces holds that namespace for each folder whose charts took it.
	chartNamespaces map[*folder]string
}

func load(parent *worker.Parent, job Job, dir string) (*layout, error) {
	l := &loader{job: job, chartNamespaces: map[*folder]string{}, layout: layout{
		trees:        trees{parent: parent, remotes: map[int]string{}, added: map[place][]byte{}},
		loadAnywhere: job.Source.Kustomize.LoadAnywhere,
		folders:      map[place]*folder{},
		files:        map[place]*file{},
	}}
	root, _, err := l.resolve(place{name: dir})
	if err != nil {
		return nil, err
	}
	if job.Source.Kustomize.Generate && Find(parent.Tree(0), root.name) == "" {
		l.generate(root)
	}
	if _, err := l.loadFolder(root); err != nil {
		return nil, err
	}
	if l.root == nil {
		return nil, errors.New("it is to be built with kustomize, but has no kustomization.yaml")
	}
	return &l.layout, nil
}

// generate makes up a kustomization that lists what a folder holds.
func (l *loader) generate(dir place) {
	var k types.Kustomization
	for _, name := range l.job.Resources {
		k.Resources = append(k.Resources, "./"+strings.TrimPrefix(name, dir.name+"/"))
	}
	l.added[dir.join(konfig.DefaultKustomizationFileName())] = marshal(k)
}

// marshal keeps a kustomization from looking empty, which kustomize would refuse.
func marshal(k types.Kustomization) []byte {
	if k.MetaData == nil {
		k.MetaData = &types.ObjectMeta{}
	}
	encoded, _ := json.Marshal(k) // It was read from JSON.
	return encoded
}

// loadFolder returns nil for a folder that has no kustomization. The first one that it loads is the root.
func (l *loader) loadFolder(dir place) (*folder, error) {
	if known := l.folders[dir]; known != nil {
		return known, l.checkChartNamespace(known)
	}
	f := &folder{path: dir.join(konfig.DefaultKustomizationFileName())}
	if l.added[f.path] == nil {
		f.path.name = Find(l.parent.Tree(dir.tree), dir.name)
	}
	if f.path.name == "" {
		return nil, nil
	}
	l.folders[dir] = f
	if l.root == nil {
		l.root = f
	}
	inherited := l.inflated.inherited
	if err := l.parse(f); err != nil {
		return nil, err
	}
	if err := l.edit(f); err != nil {
		return nil, err
	}
	if err := checkGenerators(&l.layout, f); err != nil {
		return nil, err
	}
	above := l.namespace
	l.namespace = cmp.Or(f.k.Namespace, above)
	err := l.loadEntries(f)
	l.namespace = above
	if f.k.Namespace == "" && l.inflated.inherited > inherited {
		l.chartNamespaces[f] = above
	}
	return f, err
}

func (l *loader) parse(f *folder) error {
	content, err := l.read(f.path)
	if err != nil {
		return l.errorAt(f.path, 0, err.Error())
	}
	f.text = manifest.UTF8(content)
	if err := l.checkAliases(f.path, f.text); err != nil {
		return err
	}
	lenient := f == l.root && l.job.Source.Kustomize.Generate
	f.k = &types.Kustomization{}
	if lenient {
		f.k, err = Parse(f.text)
	} else {
		err = f.k.Unmarshal(f.text)
	}
	if err != nil {
		if syntax := syntaxError(f.text); syntax != nil {
			return l.errorAt(f.path, syntax.Line, syntax.Err.Error())
		}
		_, cause, _ := strings.Cut(err.Error(), "json: ")
		return l.errorAt(f.path, 0, "invalid kustomization: "+secret.DropDumps(cause))
	}
	f.k.FixKustomization()
	if lenient {
		f.text = marshal(*f.k)
		f.k.MetaData = &types.ObjectMeta{}
	}
	return nil
}

// edit makes the changes that kustomize is to see.
func (l *loader) edit(f *folder) error {
	before := marshal(*f.k)
	if f == l.root {
		applyOverlay(f.k, l.job.Source.Kustomize, func(entry string) bool {
			_, _, err := l.follow(f.path.dir(), entry)
			return err == nil
		})
	}
	if err := f.k.CheckEmpty(); err != nil {
		return l.errorAt(f.path, 0, err.Error())
	}
	if l.job.WithoutRemotes {
		dropRemotes(&l.layout, f)
	}
	if err := mountRemotes(&l.layout, f); err != nil {
		return err
	}
	if mayRunPlugins(l.job) {
		if err := replaceKSOPS(&l.layout, f); err != nil {
			return err
		}
	}
	if err := l.inflateCharts(f); err != nil {
		return err
	}
	if after := marshal(*f.k); !slices.Equal(before, after) {
		f.text = after
	}
	return nil
}

var fileExtension = regexp.MustCompile(`\.[a-z]{2,10}$`)

// checkGenerators finds the errors for which kustomize would quote a value and name no file.
func checkGenerators(l *layout, f *folder) error {
	for _, g := range generators(f.k) {
		for _, source := range g.FileSources {
			// What is no file and does not look like one is most likely the value itself.
			_, name, keyed := strings.Cut(source, "=")
			if g.kind != manifest.Secret.Kind || !keyed || fileExtension.MatchString(name) {
				continue
			}
			if _, _, err := l.follow(f.path.dir(), name); err != nil {
				return l.errorOn(f.path, source, "a secretGenerator names a file that cannot be read; a value belongs under literals")
			}
		}
		for _, name := range g.EnvSources {
			env := f.path.dir().join(name)
			content, _ := l.read(env)
			if err := manifest.CheckEncoding(content); err != nil {
				return l.errorAt(env, manifest.Locate(err, 1).Line, "a generator's env file must be UTF-8, and this line is not")
			}
		}
	}
	return nil
}

func (l *loader) loadEntries(f *folder) error {
	var err error
	if _, err = l.loadAll(f, slices.Concat(GeneratorFiles(f.k)), asData); err != nil {
		return err
	}
	f.resources, err = l.loadAll(f, f.k.Resources, asResource)
	if err != nil {
		return err
	}
	f.components, err = l.loadAll(f, f.k.Components, asResource)
	if err != nil {
		return err
	}
	settings, err := l.loadAll(f, slices.Concat(slices.Concat(Plugins(f.k)...), Patches(f.k), Settings(f.k)), asSetting)
	f.inheritGaps(settings)
	return err
}

func (l *loader) loadAll(by *folder, names []string, role roles) ([]entry, error) {
	// Reading that many files just to count their objects would take long.
	if role == asResource && len(names) > manifest.MaxObjects {
		return nil, l.errorAt(by.path, 0, manifest.ErrTooMany.Error())
	}
	entries := make([]entry, len(names))
	for i, name := range names {
		var err error
		entries[i], err = l.loadEntry(by, name, role)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (l *loader) loadEntry(by *folder, name string, role roles) (entry, error) {
	if Inline(name) {
		return entry{}, l.checkAliases(by.path, []byte(name))
	}
	if IsRemote(name) {
		return entry{}, l.loadURL(by, name)
	}
	resolved, isDir, err := l.follow(by.path.dir(), name)
	switch {
	case err != nil:
		return entry{}, l.errorOn(by.path, name, fmt.Sprintf("cannot read %s: %v", name, errors.Unwrap(err)))
	case isDir && role == asData:
		return entry{}, nil
	case isDir:
		inner, err := l.loadFolder(resolved)
		return entry{folder: inner}, err
	}
	loaded, err := l.loadFile(resolved, role)
	return entry{file: loaded}, err
}

// loadURL checks a file that kustomize will download, for which the parent then has the answer at hand.
func (l *loader) loadURL(by *folder, url string) error {
	content, err := l.parent.Download(url)
	if err != nil {
		return l.errorOn(by.path, url, fmt.Sprintf("%s: %v", url, err))
	}
	downloaded := file{text: manifest.UTF8(content)}
	downloaded.split()
	l.objects += downloaded.objects
	if l.objects > manifest.MaxObjects {
		return l.errorOn(by.path, url, manifest.ErrTooMany.Error())
	}
	return nil
}

func (l *loader) loadFile(at place, role roles) (*file, error) {
	if l.files[at] == nil {
		_, isAdded := l.added[at]
		l.files[at] = &file{path: at, isAdded: isAdded}
	}
	f := l.files[at]
	if f.roles&role != 0 {
		return f, nil
	}
	f.roles |= role
	content, err := l.read(at)
	if err != nil {
		return nil, l.errorAt(at, 0, errors.Unwrap(err).Error())
	}
	if role == asData {
		return f, nil
	}
	f.text = manifest.UTF8(content)
	if err := l.checkAliases(at, f.text); err != nil {
		return nil, err
	}
	if role == asResource {
		f.split()
		l.objects += f.objects
	}
	if l.objects > manifest.MaxObjects {
		return nil, l.errorAt(at, 0, manifest.ErrTooMany.Error())
	}
	return f, nil
}

func (l *layout) checkAliases(at place, text []byte) error {
	for line, document := range manifest.Documents(text) {
		if err := manifest.CheckAliases(document); err != nil {
			return l.errorAt(at, line, err.Error())
		}
	}
	return nil
}
