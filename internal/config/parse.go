package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
)

var fileNames = []string{FileName, ".diffbot.yml"}

// Load reads the configuration at the top of a tree. Having none is no error.
func Load(fsys fs.FS) (Config, error) {
	name, content, err := Read(fsys)
	if err != nil {
		return Config{}, err
	}
	config, fault := Parse(content)
	if fault != nil {
		return Config{}, fmt.Errorf("%s:%d: %w", name, fault.Line, fault.Err)
	}
	return config, nil
}

// Read returns the name and the content of the configuration at the top of a tree. Both are empty if there is none.
func Read(fsys fs.FS) (name string, content []byte, err error) {
	for _, name := range fileNames {
		if content, err := tree.ReadFile(fsys, name); !errors.Is(err, tree.ErrMissing) {
			return name, content, err
		}
	}
	return "", nil, nil
}

// SalvageMasks returns those masks that can be read from a configuration that Load refuses.
func SalvageMasks(fsys fs.FS) []Rule {
	var config Config
	for _, name := range fileNames {
		content, _ := tree.ReadFile(fsys, name)
		_ = yaml.Unmarshal(manifest.UTF8(content), &config)
	}
	return config.Mask
}

// IsFile reports whether a path is the configuration.
func IsFile(name string) bool { return slices.Contains(fileNames, name) }

// Parse reads a configuration, and refuses any key or value that it does not know.
func Parse(content []byte) (Config, *manifest.SyntaxError) {
	document, err := onlyDocument(manifest.UTF8(content))
	if document == nil {
		return Config{}, err
	}
	return decode(document.Content[0])
}

// onlyDocument returns the one that is not empty, or nil.
func onlyDocument(content []byte) (*yaml.Node, *manifest.SyntaxError) {
	var found *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, manifest.Locate(err, 1)
		case document.Content[0].Tag == "!!null":
		case found != nil:
			return nil, fault(&document, "a second document; keep all settings in one")
		default:
			found = &document
		}
	}
}

func decode(settings *yaml.Node) (Config, *manifest.SyntaxError) {
	var config Config
	if err := check(settings, reflect.TypeFor[Config](), "the file"); err != nil {
		return config, err
	}
	if err := settings.Decode(&config); err != nil {
		return Config{}, manifest.Locate(err, 1)
	}
	return config, nil
}

func fault(node *yaml.Node, format string, args ...any) *manifest.SyntaxError {
	return &manifest.SyntaxError{Line: node.Line, Err: fmt.Errorf(format, args...)}
}

// check walks the nodes beside the type that they will fill, so that each fault has its line.
func check(node *yaml.Node, into reflect.Type, key string) *manifest.SyntaxError {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case node.Tag == "!!null":
	case into.Kind() == reflect.Struct:
		return checkStruct(node, into, key)
	case into.Kind() == reflect.Slice && node.Kind != yaml.SequenceNode:
		return fault(node, "%s must be a list", key)
	case into.Kind() == reflect.Slice:
		for _, item := range node.Content {
			if item.Tag == "!!null" {
				return fault(item, "%s has an empty entry", key)
			}
			if err := check(item, into.Elem(), key); err != nil {
				return err
			}
		}
	case node.Decode(reflect.New(into).Interface()) != nil:
		wanted := map[reflect.Kind]string{reflect.String: "text", reflect.Int: "a number", reflect.Map: "a map of names to text"}
		return fault(node, "%s must be %s", key, cmp.Or(wanted[into.Kind()], "true or false"))
	case key == "parameters" && !fitsJSON(node):
		return fault(node, "parameters must have text for keys, and finite numbers")
	case values[key] != nil:
		if err := values[key](node.Value); err != nil {
			return fault(node, "%s: %w", key, err)
		}
	}
	return nil
}

func fitsJSON(node *yaml.Node) bool {
	var fields map[string]any
	if node.Decode(&fields) != nil {
		return false
	}
	_, err := json.Marshal(fields)
	return err == nil
}

func checkStruct(node *yaml.Node, into reflect.Type, parent string) *manifest.SyntaxError {
	var keys, given []string
	for field := range into.Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	if node.Kind != yaml.MappingNode {
		return fault(node, "%s must hold keys such as %s", parent, strings.Join(keys, ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		i := slices.Index(keys, key)
		if i < 0 {
			return fault(pair[0], "unknown key %q; here the keys are %s", key, strings.Join(keys, ", "))
		}
		name := key
		if parent == "releases" && key == "version" {
			// The file's own version has a check that does not fit a chart's.
			name = "a chart's version"
		}
		if err := check(pair[1], into.Field(i).Type, name); err != nil {
			return err
		}
		if pair[1].Tag != "!!null" && (pair[1].Value != "" || len(pair[1].Content) > 0) {
			given = append(given, key)
		}
	}
	return checkEntry(node, parent, given)
}

// requiredKeys are those that each entry of a list must have.
var requiredKeys = map[string][]string{
	"targets": {"path"}, "mask": {"fields"}, "releases": {"chart"}, "clusters": {"name"}, "plugins": {"as"}, "generators": {"set", "parameters"},
}

// checkEntry refuses an entry of a list whose keys do not go together.
func checkEntry(node *yaml.Node, list string, given []string) *manifest.SyntaxError {
	for _, key := range requiredKeys[list] {
		if !slices.Contains(given, key) {
			return fault(node, "an entry of %s needs %s", list, key)
		}
	}
	has := sets.New(given...).HasAny
	switch {
	case list == "ignore" && len(given) == 0:
		return fault(node, "an empty entry of ignore would hide every change")
	case list == "releases" && has("version") && !has("repository"):
		return fault(node, "an entry of releases with version needs repository")
	case list == "mask" && has("path", "warnings"):
		return fault(node, "path and warnings are only for an entry of ignore")
	case has("warnings") && has("group", "kind", "namespace", "name"):
		return fault(node, "a warning is not about one object, so only path can narrow an entry with warnings")
	}
	return nil
}

var (
	minorVersion    = regexp.MustCompile(`^1\.\d+$`)
	chartRepository = regexp.MustCompile(`^(https?|oci)://.`)
)

// values holds the checks of single values, by key.
var values = map[string]func(string) error{
	"version":        oneOf("1"),
	"mode":           oneOf(Modes...),
	"loadRestrictor": oneOf("rootOnly", "none", "LoadRestrictionsRootOnly", "LoadRestrictionsNone"),
	"as":             oneOf("kustomize", "helm", "directory"),
	"path":           glob,
	"exclude":        glob,
	"notes":          oneOf(finding.Codes(finding.Notes)...),
	"warnings":       oneOf(finding.Codes(finding.Warnings)...),
	"fieldManager":   CheckFieldManager,
	"repository":     CheckChartRepository,
	"chart": func(value string) error {
		if !filepath.IsLocal(value) {
			return fmt.Errorf("%q is not a folder of the repository", value)
		}
		return nil
	},
	"schemaCatalog": func(value string) error {
		if !strings.HasPrefix(value, "https://") && !strings.HasPrefix(value, "http://") {
			return errors.New("it is not an http or https URL")
		}
		return nil
	},
	"kubeVersion": func(value string) error {
		if !minorVersion.MatchString(value) {
			return fmt.Errorf("%q is not a version such as 1.36", value)
		}
		return nil
	},
	"fields": func(value string) error {
		_, err := field.Parse(value)
		return err
	},
}

// CheckFieldManager refuses a name for which the server would reject every object.
func CheckFieldManager(name string) error {
	if errs := validation.ValidateFieldManager(name, nil); len(errs) > 0 {
		return errors.New("a field manager has at most 128 characters, all of them printable")
	}
	return nil
}

// CheckChartRepository refuses an address from which no chart can be downloaded.
func CheckChartRepository(url string) error {
	if !chartRepository.MatchString(url) {
		return errors.New("it is not an http, https or oci URL")
	}
	return nil
}

func oneOf(allowed ...string) func(string) error {
	return func(value string) error {
		if !slices.Contains(allowed, value) {
			return fmt.Errorf("%q is not one of %s", value, strings.Join(allowed, ", "))
		}
		return nil
	}
}

func glob(value string) error {
	if !doublestar.ValidatePattern(value) {
		return fmt.Errorf("%q is not a valid glob", value)
	}
	return nil
}
