package build

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kustomization"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/tree"
)

// A session is one job in progress.
type session struct {
	Job
	line  *line
	trees map[int]*parentTree
	// origins says where each remote tree came from, for messages.
	origins map[int]string
	// root is the folder that kustomize builds, and generated its kustomization if Flux makes one up.
	root      place
	generated []byte
	// prepared holds what kustomize gets to read in place of a kustomization or a manifest.
	prepared map[place][]byte
	// roles says what each file is to the build, and shared which have more than one role.
	roles  map[place]role
	shared map[place]bool
	// shard, while set, limits the documents that manifests seem to hold.
	shard map[place][]byte

	documents    int
	customSchema bool
	secrets      secret.Masker
	// fault is the first thing that went wrong. kustomize hides some errors and buries the others.
	fault *Fault
}

func startSession(l *line, job Job) *session {
	return &session{
		Job: job, line: l, trees: map[int]*parentTree{}, origins: map[int]string{},
		prepared: map[place][]byte{}, roles: map[place]role{}, shared: map[place]bool{},
	}
}

func run(l *line, job Job) *Result {
	s, result := startSession(l, job), &Result{}
	objects := s.objects()
	if len(objects) > manifest.MaxObjects {
		objects = nil
		s.tooMany(s.Path)
	}
	for _, encoded := range objects {
		built, err := s.substitute(encoded)
		if err != nil {
			s.fail(place{name: s.Path}, 0, err.Error())
			continue
		}
		result.Objects = append(result.Objects, built)
	}
	for _, file := range slices.SortedFunc(maps.Keys(s.roles), place.compare) {
		if file.tree == 0 && s.roles[file] == resourceFile {
			result.Manifests = append(result.Manifests, file.name)
		}
	}
	if result.Fault = s.fault; s.fault != nil {
		s.fault.Message = secret.DropCredentials(s.fault.Message)
	}
	return result
}

// objects returns the job's objects as JSON.
func (s *session) objects() [][]byte {
	own := s.tree(0)
	if !tree.IsDir(own, s.Path) {
		return s.readPlain(s.Path)
	}
	if kustomization.Find(own, s.Path) != "" {
		return s.kustomize(s.Path)
	}
	entries, err := kustomization.ListFolder(own, s.Path, s.Build)
	if err != nil {
		s.fail(place{name: s.Path}, 0, err.Error())
		return nil
	}
	if s.Build.Tool == deployer.Flux {
		s.generated = generate(s.Path, entries)
		return s.kustomize(s.Path)
	}
	return s.readEntries(entries)
}

// readEntries joins a plain folder's files and kustomizations. Where two differ on an object, a change
// to the one that loses would never show, so that is a fault. Only Argo CD is known to take the last.
func (s *session) readEntries(entries []string) [][]byte {
	type definition struct {
		entry   string
		encoded []byte
	}
	var objects [][]byte
	defined, disputed := map[string]definition{}, map[string]bool{}
	for _, entry := range entries {
		read := s.readPlain
		if tree.IsDir(s.tree(0), entry) {
			read = s.kustomize
		}
		for _, encoded := range read(entry) {
			id := identity(encoded)
			if first, found := defined[id]; found && first.entry != entry && !bytes.Equal(first.encoded, encoded) && s.Build.Tool != deployer.ArgoCD {
				s.fail(place{name: entry}, 0, fmt.Sprintf("%s differs from the one in %s; if they are not deployed together, name each as a path", id, first.entry))
				disputed[id] = true
			}
			objects, defined[id] = append(objects, encoded), definition{entry, encoded}
		}
	}
	return slices.DeleteFunc(objects, func(encoded []byte) bool { return len(disputed) > 0 && disputed[identity(encoded)] })
}

func (s *session) readPlain(name string) [][]byte {
	file := place{name: name}
	s.roles[file] = resourceFile
	content, err := s.read(file)
	if err != nil {
		s.fail(file, 0, errors.Unwrap(err).Error())
		return nil
	}
	if !s.count(file, content) {
		return nil
	}
	objects, err := manifest.Decode(content)
	// Argo CD passes over files that are not meant for Kubernetes.
	if syntax := (*manifest.SyntaxError)(nil); errors.As(err, &syntax) && (s.Build.Tool != deployer.ArgoCD || !errors.Is(err, manifest.ErrNotManifest)) {
		s.fail(file, syntax.Line, syntax.Err.Error())
	}
	var encoded [][]byte
	for _, o := range objects {
		if o.GetName() == "" && !(deployer.Sync{Tool: s.Build.Tool}).Treat(o).Hook {
			s.fail(file, 0, fmt.Sprintf("%s has a generateName but no name, so it cannot be applied", manifest.IDOf(o)))
		} else if json, err := o.MarshalJSON(); err == nil {
			encoded = append(encoded, json)
		}
	}
	return encoded
}

// schemaUsed means that this process's one OpenAPI schema may be loaded, which would hide a custom one.
var schemaUsed bool

func (s *session) kustomize(dir string) [][]byte {
	resolved, err := s.tree(0).ask(Stat, dir)
	if err != nil {
		s.fail(place{name: dir}, 0, err.Error())
		return nil
	}
	s.root = place{name: resolved.Path}
	earlier := s.fault
	s.fault = nil
	defer func() { s.fault = cmp.Or(earlier, s.fault) }()
	if objects, ok := s.buildInShards(); ok {
		return objects
	}
	objects, err := s.runKustomize()
	if s.customSchema {
		if openapi.ResetOpenAPI(); schemaUsed {
			objects, err = s.runKustomize()
			openapi.ResetOpenAPI()
		}
	}
	schemaUsed = true
	if err != nil {
		s.explain(err)
	}
	if s.fault != nil {
		return nil
	}
	return objects
}

func (s *session) runKustomize() (objects [][]byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			objects, err = nil, fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	// Sorting is quadratic, and the order of objects is of no use to a diff.
	options.Reorder = krusty.ReorderOptionNone
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: s.Helm != "", Command: s.Helm}
	if s.LoadAnywhere || s.Build.Tool == deployer.Flux {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	built, err := krusty.MakeKustomizer(options).Run(files{session: s}, s.virtual(s.root))
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		encoded, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		objects = append(objects, encoded)
	}
	return objects, nil
}

func (s *session) tree(id int) *parentTree {
	if s.trees[id] == nil {
		s.trees[id] = &parentTree{s.line, id, map[Request]answer{}}
	}
	return s.trees[id]
}

// rootFile is the kustomization that a fault is put down to when no other is to blame.
func (s *session) rootFile() place {
	return place{name: cmp.Or(kustomization.Find(s.tree(0), s.root.name), path.Clean(s.root.name))}
}
