package helmfile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// settings are the keys of a release, of a template for one, or of helmDefaults. They stay nodes, so that
// a version such as 1.10 stays text, and so that an unknown value costs nothing where it is not read.
type settings map[string]yaml.Node

// idleKeys have no effect on the objects that an upgrade applies.
var idleKeys = strings.Fields(`atomic cleanupOnFail description devel disableAutoDetectedKubeVersionForDiff disableOpenAPIValidation
	disableValidation disableValidationOnInstall deleteTimeout deleteWait cascade diffArgs forceConflicts hideNotes historyMax inherit
	insecureSkipTLSVerify keyring needs recreatePods skipDeps skipRefresh suppressDiff syncReleaseLabels tillerless tillerNamespace
	timeout trackLogs trackMode trackTimeout unitTests verify wait waitForJobs waitRetries`)

// idleArgs matches the arguments for helm that have none either, as fmt prints their list.
var idleArgs = regexp.MustCompile(`^\[( ?--(atomic|cleanup-on-fail|debug|hide-notes|wait|wait-for-jobs|(history-max|timeout)[ =]\w+))*\]$`)

// A spec is the settings of a release that are read.
type spec struct {
	Name        string            `yaml:"name"`
	Namespace   string            `yaml:"namespace"`
	Chart       string            `yaml:"chart"`
	Version     string            `yaml:"version"`
	KubeContext string            `yaml:"kubeContext"`
	Labels      map[string]string `yaml:"labels"`

	Condition         string `yaml:"condition"`
	Installed         *bool  `yaml:"installed"`
	InstalledTemplate string `yaml:"installedTemplate"`

	Values             []any       `yaml:"values"`
	ValuesTemplate     []any       `yaml:"valuesTemplate"`
	Secrets            []string    `yaml:"secrets"`
	Set                []parameter `yaml:"set"`
	SetString          []parameter `yaml:"setString"`
	MissingFileHandler string      `yaml:"missingFileHandler"`
	// Hooks is empty unless one of them is a prepare hook.
	Hooks []any `yaml:"hooks"`

	KubeVersion          string   `yaml:"kubeVersion"`
	APIVersions          []string `yaml:"apiVersions"`
	CreateNamespace      *bool    `yaml:"createNamespace"`
	Force                bool     `yaml:"force"`
	PlainHTTP            bool     `yaml:"plainHttp"`
	ReuseValues          bool     `yaml:"reuseValues"`
	SkipCRDs             bool     `yaml:"skipCRDs"`
	SkipSchemaValidation bool     `yaml:"skipSchemaValidation"`
	TakeOwnership        bool     `yaml:"takeOwnership"`

	// Other holds the settings that may change the objects, and that diffbot does not build.
	Other map[string]any `yaml:",inline"`
}

type parameter struct {
	Name   string   `yaml:"name"`
	Value  string   `yaml:"value"`
	Values []string `yaml:"values"`
	File   string   `yaml:"file"`
}

// plain returns a node without aliases, anchors and comments.
func plain(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return plain(node.Alias)
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, plain(child))
	}
	return copied
}

// text returns the settings that may count, as YAML.
func (s settings) text() string {
	counted := map[string]*yaml.Node{}
	for key, node := range s {
		// Decoding refuses an alias that holds itself, which has no plain form.
		var value any
		isSet := node.Decode(&value) == nil && value != nil
		// Only a prepare hook runs before the chart and the values are read.
		isIdleHook := key == "hooks" && !strings.Contains(fmt.Sprint(value), "prepare")
		hasIdleArgs := (key == "args" || key == "syncArgs") && idleArgs.MatchString(fmt.Sprint(value))
		isIdle := isIdleHook || hasIdleArgs || slices.Contains(idleKeys, key)
		if isSet && !isIdle {
			counted[key] = plain(&node)
		}
	}
	// They were parsed from YAML, so they encode.
	encoded, _ := yaml.Marshal(counted)
	return string(encoded)
}

func (s settings) scalar(key string) string {
	node := s[key]
	var text string
	if node.IsZero() || node.Decode(&text) != nil {
		return ""
	}
	return text
}

// under puts later settings over these. Lists and maps are joined.
func (s settings) under(later settings) settings {
	merged := layerMap(s, later)
	for key, node := range later {
		earlier, own := target(s[key]), target(node)
		switch {
		case earlier.Kind != own.Kind:
		case own.Kind == yaml.SequenceNode:
			own.Content = slices.Concat(earlier.Content, own.Content)
		case own.Kind == yaml.MappingNode:
			mergeKey := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!merge", Value: "<<"}
			own.Content = append([]*yaml.Node{mergeKey, &earlier}, own.Content...)
		}
		merged[key] = own
	}
	return merged
}

func target(node yaml.Node) yaml.Node {
	if node.Kind == yaml.AliasNode {
		return *node.Alias
	}
	return node
}

type parent struct {
	Template string   `yaml:"template"`
	Except   []string `yaml:"except"`
}

// inherited returns a release or a template with what it inherits. above are the templates that lead to it.
func (d document) inherited(own settings, above []string) (settings, error) {
	var parents []parent
	if node := own["inherit"]; !node.IsZero() && node.Decode(&parents) != nil {
		return own, errors.New("its inherit is not a list of templates")
	}
	if len(above) == 0 {
		parents = slices.Concat(d.defaultParents(parents), parents)
	}
	var merged settings
	for _, from := range parents {
		template, exists := d.Templates[from.Template]
		if !exists || slices.Contains(above, from.Template) {
			return own, fmt.Errorf("the template %s is missing or inherits from itself", from.Template)
		}
		template, err := d.inherited(template, append(slices.Clip(above), from.Template))
		if err != nil {
			return own, err
		}
		maps.DeleteFunc(template, func(key string, _ yaml.Node) bool { return slices.Contains(from.Except, key) })
		merged = merged.under(template)
	}
	return merged.under(own), nil
}

// defaultParents returns the templates of defaultInherit that a release does not name itself.
func (d document) defaultParents(named []parent) []parent {
	nodes := d.DefaultInherit.Content
	if d.DefaultInherit.Kind == yaml.ScalarNode {
		nodes = []*yaml.Node{&d.DefaultInherit}
	}
	var parents []parent
	for _, node := range nodes {
		if !slices.ContainsFunc(named, func(other parent) bool { return other.Template == node.Value }) {
			parents = append(parents, parent{Template: node.Value})
		}
	}
	return parents
}
