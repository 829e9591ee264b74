// Package config reads .diffbot.yaml. docs/configuration.md describes the file.
package config

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// FileName is the configuration's name at the top of a repository.
const FileName = ".diffbot.yaml"

// Modes lists the modes that a target can have.
var Modes = []string{diff.ModeSandbox, diff.ModeLive, diff.ModeMirror}

// A Config is a whole file. The zero value is the default.
type Config struct {
	Version        int      `yaml:"version"`
	Targets        []Target `yaml:"targets"`
	Exclude        []string `yaml:"exclude"`
	Ignore         []Rule   `yaml:"ignore"`
	Mask           []Rule   `yaml:"mask"`
	LoadRestrictor string   `yaml:"loadRestrictor"`
	Forks          Forks    `yaml:"forks"`

	Releases []Release          `yaml:"releases"`
	Clusters []deployer.Cluster `yaml:"clusters"`
	// Aliases are other URLs of the repository.
	Aliases       []string `yaml:"aliases"`
	SchemaCatalog string   `yaml:"schemaCatalog"`

	Plugins    []deployer.Plugin    `yaml:"plugins"`
	Generators []deployer.Generator `yaml:"generators"`
}

// A Release is a chart that something outside the repository installs.
type Release struct {
	// Chart is a folder, or with Repository the name of a published chart.
	Chart      string `yaml:"chart"`
	Name       string `yaml:"name"`
	Namespace  string `yaml:"namespace"`
	Repository string `yaml:"repository"`
	Version    string `yaml:"version"`
	// ValueFiles are paths from the chart's folder, or with Repository from the top of this repository.
	ValueFiles []string `yaml:"valueFiles"`
	Cluster    string   `yaml:"cluster"`
}

// A Target holds the settings for the roots that its Path, a glob, matches.
type Target struct {
	Path         string            `yaml:"path"`
	Mode         string            `yaml:"mode"`
	Context      string            `yaml:"context"`
	KubeVersion  string            `yaml:"kubeVersion"`
	FieldManager string            `yaml:"fieldManager"`
	Force        *bool             `yaml:"force"`
	CRDs         []string          `yaml:"crds"`
	Variables    map[string]string `yaml:"variables"`
	Namespaces   []string          `yaml:"namespaces"`
}

// A Rule selects objects, and fields in them. What it leaves empty matches everything.
type Rule struct {
	Group     string   `yaml:"group"`
	Kind      string   `yaml:"kind"`
	Namespace string   `yaml:"namespace"`
	Name      string   `yaml:"name"`
	Fields    []string `yaml:"fields"`
	// Notes, in an ignore rule, are the codes of the notes to silence.
	Notes []string `yaml:"notes"`
	// Warnings, in an ignore rule, are the codes of the warnings to silence.
	Warnings []string `yaml:"warnings"`
	// Path, in an ignore rule, is a glob of the targets that it is for.
	Path string `yaml:"path"`
}

// Forks says what a pull request from a fork may use.
type Forks struct {
	RemoteBases bool `yaml:"remoteBases"`
	Helm        bool `yaml:"helm"`
	Cluster     bool `yaml:"cluster"`
}

// For returns the settings of a root. Of the entries that match it, later ones override earlier ones.
func (c Config) For(root string) Target {
	merged := Target{Path: root, Variables: map[string]string{}}
	for _, t := range c.Targets {
		if matches(t.Path, root) {
			merged.Mode = cmp.Or(t.Mode, merged.Mode)
			merged.Context = cmp.Or(t.Context, merged.Context)
			merged.KubeVersion = cmp.Or(t.KubeVersion, merged.KubeVersion)
			merged.FieldManager = cmp.Or(t.FieldManager, merged.FieldManager)
			merged.Force = cmp.Or(t.Force, merged.Force)
			merged.CRDs = slices.Concat(t.CRDs, merged.CRDs)
			maps.Copy(merged.Variables, t.Variables)
			if t.Namespaces != nil {
				merged.Namespaces = t.Namespaces
			}
		}
	}
	// Naming a part of a confined root does not get around that.
	if parent := path.Dir(root); merged.Namespaces == nil && parent != root {
		merged.Namespaces = c.For(parent).Namespaces
	}
	return merged
}

// HasTarget reports whether an entry of targets matches a root.
func (c Config) HasTarget(root string) bool {
	return slices.ContainsFunc(c.Targets, func(t Target) bool { return matches(t.Path, root) })
}

// Excludes reports whether a root is to be left out.
func (c Config) Excludes(root string) bool {
	return slices.ContainsFunc(c.Exclude, func(glob string) bool { return matches(glob, root) })
}

// LoadAnywhere reports whether a kustomization may load files from outside its own folder.
func (c Config) LoadAnywhere() bool {
	return strings.EqualFold(strings.TrimPrefix(c.LoadRestrictor, "LoadRestrictions"), "none")
}

// Fields returns the fields of an object to ignore and to mask.
func (c Config) Fields(id manifest.ID) (ignore, mask []string) {
	return fieldsOf(c.Ignore, id), fieldsOf(c.Mask, id)
}

// Ignores reports whether a whole object is to be left out.
func (c Config) Ignores(id manifest.ID) bool {
	return slices.ContainsFunc(c.Ignore, func(rule Rule) bool {
		return len(rule.Fields)+len(rule.Notes)+len(rule.Warnings) == 0 && rule.selects(id)
	})
}

// At returns the configuration with only the ignore rules that are for the target at a path.
// The empty path stands for the run as a whole, which no rule with a path is for.
func (c Config) At(target string) Config {
	c.Ignore = slices.DeleteFunc(slices.Clone(c.Ignore), func(rule Rule) bool {
		return rule.Path != "" && (target == "" || !matches(rule.Path, target))
	})
	return c
}

// SilencesWarning reports whether the warnings with a code are to be left out. Call it on the result of [Config.At].
func (c Config) SilencesWarning(code string) bool {
	return slices.ContainsFunc(c.Ignore, func(rule Rule) bool { return slices.Contains(rule.Warnings, code) })
}

// Silences reports whether an object's notes with a code are to be left out.
func (c Config) Silences(id manifest.ID, code string) bool {
	return slices.ContainsFunc(c.Ignore, func(rule Rule) bool { return slices.Contains(rule.Notes, code) && rule.selects(id) })
}

func fieldsOf(rules []Rule, id manifest.ID) []string {
	var fields []string
	for _, rule := range rules {
		if rule.selects(id) {
			fields = append(fields, rule.Fields...)
		}
	}
	return fields
}

func (r Rule) selects(id manifest.ID) bool {
	glob := func(pattern, text string) bool { return field.Glob(cmp.Or(pattern, "*"), text) }
	// kubectl takes a kind in any case, and a mask that missed for that would print a secret.
	isKind := glob(r.Group, id.Group) && glob(strings.ToLower(r.Kind), strings.ToLower(id.Kind))
	return isKind && glob(r.Namespace, id.Namespace) && glob(r.Name, id.Name)
}

func matches(glob, root string) bool {
	matched, _ := doublestar.Match(path.Clean(glob), root)
	return matched
}
