package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/render/helm"
)

// A document is one part of a helmfile, or several that have been layered.
type document struct {
	Bases        []string               `yaml:"bases"`
	Environments map[string]environment `yaml:"environments"`
	Values       []any                  `yaml:"values"`

	Repositories   []repository        `yaml:"repositories"`
	Releases       []settings          `yaml:"releases"`
	Helmfiles      []yaml.Node         `yaml:"helmfiles"`
	Templates      map[string]settings `yaml:"templates"`
	Defaults       settings            `yaml:"helmDefaults"`
	DefaultInherit yaml.Node           `yaml:"defaultInherit"`
	CommonLabels   map[string]string   `yaml:"commonLabels"`
	Namespace      string              `yaml:"namespace"`
	KubeContext    string              `yaml:"kubeContext"`
	KubeVersion    string              `yaml:"kubeVersion"`
	APIVersions    []string            `yaml:"apiVersions"`
	LockFile       string              `yaml:"lockFilePath"`
}

type environment struct {
	Values             []any  `yaml:"values"`
	Secrets            []any  `yaml:"secrets"`
	KubeContext        string `yaml:"kubeContext"`
	MissingFileHandler string `yaml:"missingFileHandler"`
	// Other holds the settings that are not read.
	Other map[string]any `yaml:",inline"`
}

type repository struct {
	Name      string `yaml:"name"`
	URL       string `yaml:"url"`
	OCI       bool   `yaml:"oci"`
	PlainHTTP bool   `yaml:"plainHttp"`
}

// A state is a helmfile in one environment, as far as it has been read.
type state struct {
	document
	file string
	// The values are defaults, under those of the environment, under those from the helmfile above.
	defaults, environment, overrides map[string]any
	// hiddenKeys means that the environment has values of which not even the keys are known.
	hiddenKeys bool
	// kubeContext is the environment's.
	kubeContext                                     string
	hasEnvironment, hasValues, hasOtherEnvironments bool
}

func (s *state) values() map[string]any {
	return loader.MergeMaps(loader.MergeMaps(s.defaults, s.environment), s.overrides)
}

var separator = regexp.MustCompile(`(?m)^---[ \t]*\r?$`)

// load reads a helmfile or a base. Each part is rendered with the values of the parts before it.
func (p *pass) load(s *state, name string, above []string) (document, error) {
	var whole document
	if slices.Contains(above, name) {
		return whole, fmt.Errorf("%s includes itself", name)
	}
	text, err := p.files.open(name)
	if err != nil {
		return whole, err
	}
	isRendered := isTemplate(name) || isOldTemplate(text)
	for _, part := range separator.Split(text, -1) {
		if isRendered {
			if part, err = p.templates.render(p.templates.scope(s, name), part); err != nil {
				return whole, err
			}
		}
		var own, layered document
		if yaml.Unmarshal([]byte(part), &own) != nil {
			return whole, partError(name, part)
		}
		for _, written := range own.Bases {
			base, err := p.base(s, name, written, above)
			if err != nil {
				return whole, err
			}
			layered = layered.under(base, true)
		}
		if err := p.addValues(s, own); err != nil {
			return whole, err
		}
		whole = whole.under(layered.under(own, true), false)
	}
	return whole, nil
}

func (p *pass) base(s *state, file, written string, above []string) (document, error) {
	name, err := locate(path.Dir(file), written)
	if err != nil {
		return document{}, err
	}
	p.included.Insert(name)
	return p.load(s, name, append(slices.Clip(above), file))
}

func isTemplate(name string) bool { return path.Ext(name) == ".gotmpl" }

// under puts a later layer over a document. helmfile joins the lists of bases, and replaces those of parts.
func (d document) under(later document, joinLists bool) document {
	d.Repositories = layerList(d.Repositories, later.Repositories, joinLists)
	d.Releases = layerList(d.Releases, later.Releases, joinLists)
	d.Helmfiles = layerList(d.Helmfiles, later.Helmfiles, joinLists)
	d.APIVersions = layerList(d.APIVersions, later.APIVersions, joinLists)
	d.Templates = layerMap(d.Templates, later.Templates)
	d.Defaults = layerMap(d.Defaults, later.Defaults)
	d.CommonLabels = layerMap(d.CommonLabels, later.CommonLabels)
	d.Namespace = cmp.Or(later.Namespace, d.Namespace)
	d.KubeContext = cmp.Or(later.KubeContext, d.KubeContext)
	d.KubeVersion = cmp.Or(later.KubeVersion, d.KubeVersion)
	d.LockFile = cmp.Or(later.LockFile, d.LockFile)
	if !later.DefaultInherit.IsZero() {
		d.DefaultInherit = later.DefaultInherit
	}
	return d
}

func layerList[T any](earlier, later []T, join bool) []T {
	if join || len(later) == 0 {
		return slices.Concat(earlier, later)
	}
	return later
}

func layerMap[M ~map[string]V, V any](earlier, later M) M {
	merged := M{}
	maps.Copy(merged, earlier)
	maps.Copy(merged, later)
	return merged
}

// addValues gives a state the values that a part has for the environment.
func (p *pass) addValues(s *state, part document) error {
	for name := range part.Environments {
		if err := unknownIn(name); err != nil {
			return err
		}
		p.environments.Insert(name)
		s.hasOtherEnvironments = s.hasOtherEnvironments || name != p.environment
	}
	own, isListed := part.Environments[p.environment]
	s.hasEnvironment = s.hasEnvironment || isListed
	s.hasValues = s.hasValues || len(own.Values) > 0
	s.kubeContext = cmp.Or(own.KubeContext, s.kubeContext)
	if len(own.Other) > 0 {
		return fmt.Errorf("diffbot does not read %s in an environment", slices.Sorted(maps.Keys(own.Other))[0])
	}
	if err := p.mergeValues(s, &s.defaults, part.Values, false); err != nil {
		return err
	}
	if err := p.mergeValues(s, &s.environment, own.Values, mayBeMissing(own.MissingFileHandler)); err != nil {
		return err
	}
	// SOPS leaves the keys readable.
	if p.mergeValues(s, &s.environment, own.Secrets, false) != nil {
		s.hiddenKeys = true
	}
	return nil
}

func mayBeMissing(handler string) bool { return handler != "" && handler != "Error" }

// mergeValues adds layers, each a map or the name of a file, to the values of a helmfile.
func (p *pass) mergeValues(s *state, into *map[string]any, layers []any, optional bool) error {
	for _, layer := range layers {
		switch layer := layer.(type) {
		case map[string]any:
			*into = loader.MergeMaps(*into, markSecrets(layer))
		case string:
			names, err := p.files.glob(path.Dir(s.file), layer)
			if err != nil {
				return err
			}
			for _, name := range names {
				if optional && !p.files.exists(name) {
					p.files.record(name)
					continue
				}
				values, err := p.readValues(s, name)
				if err != nil {
					return err
				}
				*into = loader.MergeMaps(*into, markSecrets(values))
			}
		default:
			return fmt.Errorf("%s has values that are neither a map nor a file", s.file)
		}
	}
	return nil
}

func (p *pass) readValues(s *state, name string) (map[string]any, error) {
	text, err := p.files.open(name)
	if err == nil && isTemplate(name) {
		text, err = p.templates.render(p.templates.scope(s, name), text)
	}
	var values map[string]any
	if err == nil && yaml.Unmarshal([]byte(text), &values) != nil {
		err = cmp.Or(unknownIn(text), fmt.Errorf("%s is not a YAML map", name))
	}
	return values, err
}

// markSecrets puts a marker in place of each value that is encrypted or in a secret store.
func markSecrets(values map[string]any) map[string]any {
	return helm.ReplaceValues(values, func(_ deployer.ValuePath, value any) any {
		if text, isText := value.(string); isText && (strings.HasPrefix(text, "ENC[") || secretReference.MatchString(text)) {
			return marker(secretCause, text)
		}
		return value
	})
}

// subHelmfile returns the files that an entry of helmfiles names, and the values that it gives them.
func (p *pass) subHelmfile(s *state, node yaml.Node) (names []string, values map[string]any, err error) {
	var sub struct {
		Path   string         `yaml:"path"`
		Values []any          `yaml:"values"`
		Other  map[string]any `yaml:",inline"`
	}
	if node.Decode(&sub.Path) != nil && node.Decode(&sub) != nil {
		return nil, nil, errors.New("an entry of its helmfiles is neither a path nor a map")
	}
	delete(sub.Other, "selectorsInherited")
	if len(sub.Other) > 0 {
		return nil, nil, fmt.Errorf("diffbot does not read %s under helmfiles", slices.Sorted(maps.Keys(sub.Other))[0])
	}
	if err := p.mergeValues(s, &values, sub.Values, false); err != nil {
		return nil, nil, err
	}
	names, err = p.files.glob(path.Dir(s.file), sub.Path)
	return slices.DeleteFunc(names, func(name string) bool { return name == s.file }), values, err
}
