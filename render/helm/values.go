package helm

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/worker"
)

// A valuesReader merges the layers of a release's values.
type valuesReader struct {
	parent *worker.Parent
	// top holds the chart, and repository is the one under review.
	top, repository folder
	// readsUTF16 holds for the files that Flux packs into a chart. Helm itself refuses such a file.
	readsUTF16 bool
}

func (r valuesReader) merge(layers []deployer.Values) (map[string]any, *fault) {
	merged := map[string]any{}
	for _, layer := range layers {
		if layer.Set != "" || layer.SetString != "" || layer.SetFile != "" {
			if failure := r.set(merged, layer); failure != nil {
				return nil, failure
			}
			continue
		}
		found, failure := r.read(layer)
		if failure != nil {
			return nil, failure
		}
		for _, values := range found {
			merged = loader.MergeMaps(merged, values)
		}
	}
	return merged, nil
}

func (r valuesReader) set(values map[string]any, layer deployer.Values) *fault {
	err := errors.Join(strvals.ParseInto(layer.Set, values), strvals.ParseIntoString(layer.SetString, values))
	key, _, _ := strings.Cut(layer.Set+layer.SetString+layer.SetFile, "=")
	if layer.SetFile != "" {
		files, failure := r.files(layer)
		if failure != nil || len(files) == 0 {
			return failure
		}
		err = strvals.ParseIntoFile(key+"=file", values, func([]rune) (any, error) { return string(files[0].content), nil })
	}
	if err != nil {
		// Helm's message quotes the value.
		return errorf("the parameter %s is not valid for helm --set", key)
	}
	return nil
}

func (r valuesReader) read(layer deployer.Values) ([]map[string]any, *fault) {
	if layer.JSON != "" {
		var values map[string]any
		if kubejson.Unmarshal([]byte(layer.JSON), &values) != nil {
			return nil, errorf("the inline values are nested too deeply or hold a number out of range")
		}
		return []map[string]any{values}, nil
	}
	files, failure := r.files(layer)
	if failure != nil {
		return nil, failure
	}
	var found []map[string]any
	for _, file := range files {
		if r.readsUTF16 {
			file.content = manifest.UTF8(file.content)
		}
		values, failure := parseValues(file.at, file.content)
		if failure != nil {
			return nil, failure
		}
		found = append(found, values)
	}
	return found, nil
}

type valuesFile struct {
	at      folder
	content []byte
}

// files returns the texts that a layer stands for: none if it is optional and missing, and several for a glob.
func (r valuesReader) files(layer deployer.Values) ([]valuesFile, *fault) {
	if layer.File == "" {
		return []valuesFile{{folder{name: "the inline values"}, []byte(layer.YAML)}}, nil
	}
	if isURL(layer.File) {
		url := secret.DropCredentials(layer.File)
		content, err := r.parent.Download(layer.File)
		if err != nil {
			return nil, unavailablef("the values file %s cannot be fetched: %v", url, err)
		}
		return []valuesFile{{folder{name: url}, content}}, nil
	}
	top := r.top
	switch {
	case layer.From == nil:
	case inRepository(*layer.From):
		top = r.repository
	default:
		mounted, err := r.parent.Mount(*layer.From)
		if err != nil {
			return nil, unavailablef("the values file %s cannot be fetched: %v", layer.File, err)
		}
		top = folder{files: mounted, name: "."}
	}
	var files []valuesFile
	for _, name := range expand(top.files, top.join(layer.File).name, layer.IsGlob()) {
		isLeftOut := func(other string) bool { return doublestar.MatchUnvalidated(top.join(other).name, name) }
		if slices.ContainsFunc(layer.Except, isLeftOut) {
			continue
		}
		content, err := top.files.Content(name)
		if layer.Optional && errors.Is(err, tree.ErrMissing) {
			continue
		}
		if layer.MayBeMounted && err != nil {
			return nil, unavailablef("the values file /%s is not in the repository", layer.File)
		}
		if err != nil {
			return nil, errorf("%v", err)
		}
		files = append(files, valuesFile{folder{name: name, inRepository: top.inRepository}, content})
	}
	return files, nil
}

func isURL(name string) bool { return strings.Contains(name, "://") }

// expand returns the files that a glob matches, or else the name itself.
func expand(files fs.FS, name string, isGlob bool) []string {
	if isGlob {
		names, _ := doublestar.Glob(files, name, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if len(names) > 0 {
			return names
		}
	}
	return []string{name}
}

func parseValues(file folder, content []byte) (map[string]any, *fault) {
	values, err := loader.LoadValues(bytes.NewReader(content))
	if err == nil {
		return values, nil
	}
	if bytes.HasPrefix(content, []byte{0xFF, 0xFE}) || bytes.HasPrefix(content, []byte{0xFE, 0xFF}) {
		return nil, file.errorAt(0, "Helm cannot read it, as it is in UTF-16; save it as UTF-8")
	}
	_, cause, isSyntax := strings.Cut(err.Error(), "yaml: ")
	if !isSyntax {
		return nil, file.errorAt(0, "it is not a YAML map")
	}
	located := manifest.Locate(errors.New("yaml: "+cause), 1)
	return nil, file.errorAt(located.Line, located.Err.Error())
}

// removeNulled takes those defaults of subcharts out of all values that the parent chart sets to null,
// as Helm did before 4.2. The linked Helm keeps them. given are the release's own values.
func (r *release) removeNulled(parent *chart.Chart, given, all map[string]any) {
	if r.Chart.NullRemovesDefault == deployer.FeatureOff {
		return
	}
	nulls := FindValues(parent.Values, func(at deployer.ValuePath, value any) bool {
		isSubchart := func(sub *chart.Chart) bool { return sub.Name() == at[0] }
		inSubchart := len(at) > 1 && slices.ContainsFunc(parent.Dependencies(), isSubchart)
		return value == nil && inSubchart && !slices.Contains(at, "global")
	})
	for _, at := range nulls {
		_, isGiven := ValueAt(given, at)
		holder, key := manifest.Map(all, at[:len(at)-1]...), at[len(at)-1]
		switch {
		case isGiven || holder[key] == nil:
		case r.Chart.NullRemovesDefault == deployer.FeatureOn:
			delete(holder, key)
		default:
			r.warn(finding.NullDefault.Warn(parent.Name(), strings.Join(at, ".")))
		}
	}
}
