package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/gotemplate"
	"github.com/org/diffbot/render/helm"
)

// maxDepth bounds how deeply tpl and include may nest.
const maxDepth = 100

// A renderer runs the templates of one pass.
type renderer struct {
	files       *fileReader
	environment string
	// answers are given to the unknown conditions in turn, and conditions are those that have been met.
	answers    []bool
	conditions []string
	// depth counts the templates that are being rendered, one inside the other.
	depth int
}

// A scope is what a template sees.
type scope struct {
	// file holds the template. Paths start at its folder.
	file  string
	state *state
	data  map[string]any
	// inRelease means that the template is that of one release.
	inRelease bool
}

func (r *renderer) scope(s *state, file string) scope {
	// A template may change the maps that it is given.
	values := helm.ReplaceValues(s.values(), func(_ deployer.ValuePath, value any) any { return value })
	return scope{file: file, state: s, data: map[string]any{
		"Environment": map[string]any{"Name": r.environment, "Values": values, "KubeContext": s.kubeContext},
		"Values":      values,
		"StateValues": values,
		"Namespace":   "",
	}}
}

var missingKey = regexp.MustCompile(`map has no entry for key "[\w.-]+"$|function "\w+" not defined$`)

// render returns an error that quotes no value, as Go's own may.
func (r *renderer) render(in scope, text string) (string, error) {
	rendered, err := r.execute(in, text, in.data)
	if err == nil {
		return rendered, nil
	}
	if broken, ok := errors.AsType[syntaxError](err); ok {
		return "", broken
	}
	if unknown, ok := errors.AsType[unknownError](err); ok {
		return "", unknown
	}
	if errors.Is(err, gotemplate.ErrTooLong) {
		return "", gotemplate.ErrTooLong
	}
	if cause := missingKey.FindString(err.Error()); cause != "" {
		return "", fmt.Errorf("a template in %s fails: %s", in.file, cause)
	}
	return "", fmt.Errorf("a template in %s fails, and helmfile build tells why", in.file)
}

func (r *renderer) execute(in scope, text string, data any) (string, error) {
	t := template.New(in.file).Option("missingkey=error")
	t.Funcs(r.functions(in, t))
	helpers, _ := fs.Glob(r.files.fsys, path.Join(path.Dir(in.file), "_*.tpl"))
	for _, name := range helpers {
		helper, err := r.files.open(name)
		if err == nil {
			_, err = t.New(name).Parse(helper)
		}
		if err != nil {
			return "", err
		}
	}
	if _, err := t.Parse(text); err != nil {
		return "", parseError(in.file, err)
	}
	for _, defined := range t.Templates() {
		newRewriter(r.files.fsys, in).list(defined.Root)
	}
	var out gotemplate.Output
	err := t.Execute(&out, data)
	return out.Take(), err
}

// nested renders a template inside another. A marker must not come out, since a function could hide it.
func (r *renderer) nested(render func() (string, error)) (string, error) {
	if r.depth == maxDepth {
		return "", unknownError("its templates include each other without end")
	}
	r.depth++
	text, err := render()
	r.depth--
	return text, cmp.Or(err, unknownIn(text))
}

func (r *renderer) functions(in scope, t *template.Template) template.FuncMap {
	dir := path.Dir(in.file)
	stat := func(matches func(fs.FileInfo) bool) func(string) (bool, error) {
		return func(written string) (bool, error) {
			name, err := locate(dir, written)
			if err != nil {
				return false, err
			}
			info, missing := fs.Stat(r.files.fsys, name)
			return missing == nil && matches(info), nil
		}
	}
	all := gotemplate.Functions()
	all["sprigGet"] = all["get"]
	maps.Copy(all, template.FuncMap{
		"toYaml":   toYAML,
		"fromYaml": fromYAML,
		"get":      get,
		"getOrNil": func(keys string, from any) (any, error) { return get(keys, nil, from) },
		"required": required,
		"isFile":   stat(func(info fs.FileInfo) bool { return !info.IsDir() }),
		"isDir":    stat(fs.FileInfo.IsDir),
		"readFile": func(written string) (string, error) {
			name, err := locate(dir, written)
			if err != nil {
				return "", err
			}
			return r.files.open(name)
		},
		"tpl": func(text string, data any) (string, error) {
			return r.nested(func() (string, error) { return r.execute(in, text, data) })
		},
		"include": func(name string, data any) (string, error) {
			return r.nested(func() (string, error) {
				var out gotemplate.Output
				err := t.ExecuteTemplate(&out, name, data)
				return out.Take(), err
			})
		},
		printMarker:  func(marker string) string { return marker },
		failOnMarker: func(marker string) (string, error) { return "", unknownIn(marker) },
		tryBothWays:  func(marker string) (bool, error) { return r.answer(in, marker) },
	})
	// The rewriter takes out every call of these, but a template parses only if they are defined.
	for _, name := range outsideFunctions {
		all[name] = func(...any) (string, error) { return "", unknownIn(marker(name)) }
	}
	return all
}

// answer returns what an unknown condition is taken to be in this pass.
func (r *renderer) answer(in scope, marker string) (bool, error) {
	if in.inRelease {
		return false, unknownIn(marker)
	}
	turn := len(r.conditions)
	r.conditions = append(r.conditions, marker)
	return turn < len(r.answers) && r.answers[turn], nil
}

func toYAML(value any) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(value), encoder.Close())
	return out.String(), err
}

func fromYAML(text string) (any, error) {
	var value any
	err := yaml.Unmarshal([]byte(text), &value)
	if value == nil {
		return map[string]any{}, err
	}
	return value, err
}

// get follows keys that are joined with dots. It takes a default, if any, and then the map.
func get(keys string, arguments ...any) (any, error) {
	if len(arguments) == 0 || len(arguments) > 2 {
		return nil, errors.New("get takes a path, a default if any, and a map")
	}
	value := arguments[len(arguments)-1]
	for key := range strings.SplitSeq(keys, ".") {
		found := false
		switch holder := value.(type) {
		case map[string]any:
			value, found = holder[key]
		case map[string]string:
			value, found = holder[key]
		}
		if !found && len(arguments) == 2 {
			return arguments[0], nil
		}
		if !found {
			return nil, fmt.Errorf("map has no entry for key %q", key)
		}
	}
	return value, nil
}

func required(message string, value any) (any, error) {
	if value == nil || value == "" {
		return nil, errors.New(message)
	}
	return value, nil
}
