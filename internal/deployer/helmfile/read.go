package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/render/worker"
)

const (
	defaultEnvironment = "default"
	defaultNamespace   = "default"
	// maxPasses bounds the combinations of unknown conditions that are tried.
	maxPasses = 64
	// maxCPU is the limit on one job.
	maxCPU = 30 * time.Second
)

var readTask = worker.Define("helmfile", func(parent *worker.Parent, name string) reading {
	return read(parent.Tree(0), name)
}).Within(maxCPU)

var inputsTask = worker.Define("helmfile-inputs", func(parent *worker.Parent, releases []entry) []entry {
	return withInputs(parent.Tree(0), releases)
}).Within(maxCPU)

func init() {
	readTask.Register()
	inputsTask.Register()
}

// A reading is what a helmfile declares in all of its environments.
type reading struct {
	Releases []entry
	// Included are its bases and the helmfiles below it, which are not deployed on their own.
	Included []string
}

// An entry is a release with what it was worked out from.
type entry struct {
	release
	Environment string
	// Consulted are the files that were read for it and for its helmfile.
	Consulted []string
	// Inputs are the files and folders that only it depends on. They are kept only if it is unknown.
	Inputs []string
}

func unreadable(name string, cause error) entry {
	r := release{File: name, WholeFile: true, Unknown: cause.Error(), Broken: isSyntaxError(cause)}
	return entry{release: r, Environment: defaultEnvironment}
}

// A pass reads a helmfile once: for one environment, and with one answer to each unknown condition.
type pass struct {
	discovered
	environment string
	files       *fileReader
	templates   *renderer
}

// discovered holds the environments and the included files that any pass has come upon.
type discovered struct{ environments, included sets.Set[string] }

func newPass(fsys fs.FS, found discovered, environment string, answers []bool) *pass {
	files := &fileReader{fsys: fsys}
	templates := &renderer{files: files, environment: environment, answers: answers}
	return &pass{discovered: found, environment: environment, files: files, templates: templates}
}

func read(files fs.FS, name string) reading {
	var all reading
	found := discovered{environments: sets.New(defaultEnvironment), included: sets.New[string]()}
	// A pass may come upon more environments.
	done := sets.New[string]()
	for done.Len() < found.environments.Len() {
		environment := sets.List(found.environments.Difference(done))[0]
		done.Insert(environment)
		for _, e := range readEnvironment(files, found, environment, name) {
			e.Environment = environment
			if e.Unknown == "" {
				e.Digest, e.Inputs = "", nil
			}
			e.Consulted = sets.List(sets.New(e.Consulted...))
			all.Releases = append(all.Releases, e)
		}
	}
	all.Included = sets.List(found.included)
	return all
}

// withInputs adds to each unknown release the files among its inputs. Those can be most of the
// repository, so they are read only for the releases that are reported.
func withInputs(files fs.FS, releases []entry) []entry {
	releases = slices.Clone(releases)
	for i, e := range releases {
		var names []string
		releases[i].Digest, names = digestFiles(files, e.Digest, e.Inputs)
		releases[i].Consulted = sets.List(sets.New(e.Consulted...).Insert(names...))
	}
	return releases
}

// readEnvironment tries each combination of the unknown conditions. A release that comes out the same in all is known.
func readEnvironment(files fs.FS, found discovered, environment, name string) []entry {
	variants := map[string][]entry{}
	conditions := sets.New[string]()
	pending := [][]bool{nil}
	passes := 0
	for ; len(pending) > 0; passes++ {
		if passes == maxPasses {
			whole := unreadable(name, errors.New("too many of its conditions depend on commands or environment variables"))
			whole.Inputs = mentioned(files, name)
			return []entry{whole}
		}
		answers := pending[0]
		pending = pending[1:]
		p := newPass(files, found, environment, answers)
		seen := sets.New[string]()
		for _, e := range p.helmfile(name, nil, nil) {
			key := fmt.Sprint(e.File, " ", e.KubeContext, " ", e.Namespace, " ", e.Name)
			// Releases whose names are unknown share a key, and are checked as one.
			if seen.Has(key) {
				first := &variants[key][len(variants[key])-1]
				first.Unknown = cmp.Or(first.Unknown, "its helmfile lists it twice")
				first.Digest, first.Inputs = digest(first.Digest, e.Digest), slices.Concat(first.Inputs, e.Inputs)
				continue
			}
			seen.Insert(key)
			variants[key] = append(variants[key], e)
		}
		conditions.Insert(p.templates.conditions...)
		for i := len(answers); i < len(p.templates.conditions); i++ {
			pending = append(pending, slices.Concat(answers, make([]bool, i-len(answers)), []bool{true}))
		}
	}
	var entries []entry
	for _, key := range slices.Sorted(maps.Keys(variants)) {
		entries = append(entries, agreed(variants[key], passes, sets.List(conditions)))
	}
	return entries
}

// agreed returns a release as all passes have it, or as unknown.
func agreed(variants []entry, passes int, conditions []string) entry {
	e := variants[0]
	digests := sets.New[string]()
	for _, variant := range variants {
		digests.Insert(digest(variant.release))
		e.Inputs = slices.Concat(e.Inputs, variant.Inputs)
		e.Consulted = slices.Concat(e.Consulted, variant.Consulted)
	}
	if len(variants) < passes || digests.Len() > 1 {
		e.Unknown, e.Broken = unknownIn(conditions[0]).Error(), false
		e.Digest = digest(sets.List(digests), conditions)
	}
	return e
}

// helmfile returns the releases of a file and of those below it. above are the files that lead to it.
func (p *pass) helmfile(name string, overrides map[string]any, above []string) []entry {
	start := len(p.files.opened)
	s := &state{file: name, overrides: overrides}
	var err error
	s.document, err = p.load(s, name, above)
	// Beside other environments, the default one is seldom meant to be deployed.
	isUnused := p.environment == defaultEnvironment && s.hasOtherEnvironments && !s.hasValues
	isDeployed := s.hasEnvironment || p.environment == defaultEnvironment && !s.hasOtherEnvironments
	isForOthers := !isDeployed && s.hasOtherEnvironments
	if err != nil && (isUnused || isForOthers) {
		return nil
	}
	consulted := slices.Clone(p.files.opened[start:])
	whole := func(cause error) entry {
		e := unreadable(name, cause)
		e.Digest = digest(overrides)
		e.Inputs = mentioned(p.files.fsys, append(slices.Clip(consulted), name)...)
		return e
	}
	if err != nil {
		return []entry{whole(err)}
	}
	var entries []entry
	if isDeployed {
		releases := releaseReader{state: s, files: p.files, templates: p.templates}
		for _, written := range s.Releases {
			e, isSelected := releases.read(written)
			if isSelected && (e.Unknown == "" || !isUnused) {
				entries = append(entries, e)
			}
		}
	}
	for _, node := range s.Helmfiles {
		opened := len(p.files.opened)
		names, values, err := p.subHelmfile(s, node)
		consulted = append(consulted, p.files.opened[opened:]...)
		if err != nil && !isForOthers {
			entries = append(entries, whole(err))
		}
		for _, below := range names {
			p.included.Insert(below)
			entries = append(entries, p.helmfile(below, values, append(slices.Clip(above), name))...)
		}
	}
	for i := range entries {
		entries[i].Consulted = slices.Concat(entries[i].Consulted, consulted)
	}
	return entries
}
