package kustomize

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/helm"
)

// kustomize can only run a helm program. So the loader renders each chart, and lists the output as a resource.

// ErrNeedsCapabilities ends a job that meets a chart, so that only such jobs need a server's description.
var ErrNeedsCapabilities = errors.New("the job lacks capabilities")

// inflated is what a build's charts leave beside their objects.
type inflated struct {
	charts   []helm.Info
	warnings []finding.Warning
	// lacksSecrets means that a file of a KSOPS generator was left out.
	lacksSecrets bool
	// unavailable is the failure of the first chart or remote resource that was left out, though the deployer may well render it.
	unavailable *build.Error
	// inherited counts the charts that took their namespace from a kustomization further up.
	inherited int
}

func (l *loader) inflateCharts(f *folder) error {
	charts := Charts(f.k)
	for i := range charts {
		if charts[i].Namespace == "" && f.k.Namespace == "" {
			l.inflated.inherited++
		}
		charts[i].Namespace = cmp.Or(charts[i].Namespace, f.k.Namespace, l.namespace)
	}
	charts = append(charts, takeChartGenerators(&l.layout, f)...)
	f.k.HelmCharts = nil
	f.k.HelmGlobals = nil
	for i, chart := range charts {
		text, err := l.inflate(f, chart)
		if failure, ok := errors.AsType[*build.Error](err); ok && failure.Unavailable {
			l.inflated.unavailable = cmp.Or(l.inflated.unavailable, failure)
		} else if err != nil {
			return err
		}
		name := fmt.Sprintf("helm-chart-%d.diffbot.yaml", i)
		l.added[f.path.dir().join(name)] = text
		f.k.Resources = append(f.k.Resources, name)
	}
	return nil
}

// checkChartNamespace refuses a second use of a folder that would render its charts in another way.
func (l *loader) checkChartNamespace(f *folder) error {
	if namespace, found := l.chartNamespaces[f]; !found || namespace == l.namespace {
		return nil
	}
	failure := l.errorAt(f.path, 0, "its charts take two namespaces from above in one build; name each overlay as a path")
	failure.Unavailable = true
	return failure
}

// takeChartGenerators removes the entries under generators that inflate a chart the long way, and returns the charts.
func takeChartGenerators(l *layout, f *folder) []Chart {
	var charts []Chart
	f.k.Generators = slices.DeleteFunc(f.k.Generators, func(entry string) bool {
		text := l.textOf(f, entry)
		objects, err := manifest.Decode(text)
		var found []Chart
		for _, o := range objects {
			var chart Chart
			encoded, _ := o.MarshalJSON() // It was read from JSON.
			if o.GetKind() != "HelmChartInflationGenerator" || yaml.Unmarshal(encoded, &chart) != nil {
				return false
			}
			found = append(found, chart)
		}
		charts = append(charts, found...)
		return err == nil && len(found) > 0
	})
	return charts
}

// inflate returns a chart's objects as YAML.
func (l *loader) inflate(f *folder, chart Chart) ([]byte, error) {
	line := l.lineOf(f.path, "helmCharts:")
	fail := func(cause string, unavailable bool) error {
		failure := l.errorAt(f.path, line, fmt.Sprintf("Helm chart %s: %s", chart.Name, cause))
		failure.Unavailable = unavailable
		return failure
	}
	switch {
	case l.job.Source.Kustomize.NoCharts != "":
		return nil, fail(l.job.Source.Kustomize.NoCharts, false)
	case l.job.NoCharts != "":
		return nil, fail(l.job.NoCharts, true)
	case chart.Name == "":
		return nil, fail("it has no name", false)
	case strings.Contains(chart.NameTemplate, "{{"):
		return nil, fail("its nameTemplate is not rendered", true)
	case l.job.Capabilities == nil:
		return nil, ErrNeedsCapabilities
	}
	job, err := l.chartJob(f.path.dir(), chart)
	if err != nil {
		_, isLocal := errors.AsType[*tree.Error](err)
		return nil, fail(err.Error(), !isLocal)
	}
	job.Chart.Values, err = chartValues(&l.layout, f.path.dir(), chart, job)
	if _, isLocated := errors.AsType[*build.Error](err); isLocated {
		return nil, err
	}
	if err != nil {
		return nil, fail(err.Error(), false)
	}
	result := helm.RenderInWorker(l.parent, job)
	if result.Info != nil {
		l.inflated.charts = append(l.inflated.charts, *result.Info)
	}
	l.inflated.warnings = append(l.inflated.warnings, result.Warnings...)
	switch failure := result.Err; {
	case failure == nil:
		return encodeChart(result.Manifests, chart, f.path.origin(line))
	case failure.File != "":
		return nil, failure
	default:
		return nil, fail(failure.Message, failure.Unavailable)
	}
}

// chartJob takes the chart in the chart home, as kustomize does, and downloads it only if there is none.
func (l *loader) chartJob(dir place, chart Chart) (helm.Job, error) {
	job := helm.Job{Capabilities: *l.job.Capabilities, Decrypted: l.job.Decrypted, Chart: deployer.Chart{
		Release:     cmp.Or(chart.ReleaseName, chart.NameTemplate, "release-name"),
		Namespace:   chart.Namespace,
		KubeVersion: chart.KubeVersion,
		APIVersions: chart.ApiVersions,
		SkipCRDs:    !chart.IncludeCRDs,
	}}
	home, _, err := l.resolve(dir.join(chart.Dir()))
	if chart.Repo == "" || !errors.Is(err, tree.ErrMissing) {
		job.Tree = home.tree
		job.Path = home.name
		job.InRepository = home.tree == 0
		return job, err
	}
	ref := fetch.Ref{Kind: fetch.HelmRepository, URL: chart.Repo, Chart: chart.Name, Version: chart.Version}
	if chart.Devel && chart.Version == "" {
		ref.Version = ">0.0.0-0"
	}
	files, err := l.parent.Mount(ref)
	if err != nil {
		return job, fmt.Errorf("%s cannot be fetched: %w", ref, err)
	}
	job.Tree = files.Index()
	job.Path = "."
	job.Packaged = true
	return job, nil
}

// chartValues merges valuesInline with valuesFile by kyaml's rules, and adds additionalValuesFiles.
func chartValues(l *layout, dir place, chart Chart, job helm.Job) ([]deployer.Values, error) {
	first, _ := l.read(place{job.Tree, path.Join(job.Path, "values.yaml")})
	var err error
	if chart.ValuesFile != "" {
		first, err = readValues(l, dir, chart.ValuesFile)
	}
	if err == nil && len(chart.ValuesInline) > 0 {
		first, err = mergeInline(first, chart)
	}
	if err != nil {
		return nil, err
	}
	layers := []deployer.Values{{YAML: string(manifest.UTF8(first))}}
	for _, name := range chart.AdditionalValuesFiles {
		text, err := readValues(l, dir, name)
		if err != nil {
			return nil, err
		}
		layers = append(layers, deployer.Values{YAML: string(text)})
	}
	return layers, nil
}

func readValues(l *layout, dir place, name string) ([]byte, error) {
	if IsRemote(name) {
		return l.parent.Download(name)
	}
	file, _, err := l.resolve(dir.join(name))
	if err != nil {
		return nil, err
	}
	if !l.loadAnywhere && !tree.Within(file.name, dir.name) {
		return nil, fmt.Errorf("%s is outside the kustomization's folder, which kustomize's load restrictions forbid", name)
	}
	text, err := l.read(file)
	text = manifest.UTF8(text)
	if syntax := syntaxError(text); syntax != nil {
		return nil, l.errorAt(file, syntax.Line, syntax.Err.Error())
	}
	return text, cmp.Or(err, l.checkAliases(file, text))
}

func mergeInline(file []byte, chart Chart) ([]byte, error) {
	errMerge := errors.New("its valuesInline cannot be merged with its values file")
	inline, err := kyaml.FromMap(chart.ValuesInline)
	if err != nil {
		return nil, errMerge
	}
	// A file that holds no values has none to merge.
	own, _ := kyaml.Parse(string(manifest.UTF8(file)))
	merged := inline
	switch {
	case !slices.Contains([]string{"", "override", "merge", "replace"}, chart.ValuesMerge):
		return nil, errors.New("its valuesMerge must be merge, override or replace")
	case chart.ValuesMerge == "replace" || own.IsNilOrEmpty():
	case chart.ValuesMerge == "merge":
		merged, err = merge2.Merge(own, inline, kyaml.MergeOptions{})
	default:
		merged, err = merge2.Merge(inline, own, kyaml.MergeOptions{})
	}
	if err != nil {
		return nil, errMerge
	}
	values, err := merged.Map()
	if err != nil {
		return nil, errMerge
	}
	return yaml.Marshal(values)
}

// chartKey is a top-level field that carries what is known about a chart's object through kustomize.
const chartKey = "diffbotChart"

func encodeChart(manifests []*manifest.Manifest, chart Chart, entry manifest.Origin) ([]byte, error) {
	var text bytes.Buffer
	for _, m := range manifests {
		isSkippedHook := chart.SkipHooks && helm.IsHook(m.Object)
		if isSkippedHook || chart.SkipTests && helm.IsTest(m.Object) {
			continue
		}
		known := *m
		known.Object = randomPasswords(m)
		known.Origin = cmp.Or(m.Origin, entry)
		mark, _ := json.Marshal(build.Manifests{&known})
		m.Object.Object[chartKey] = string(mark)
		// This keeps the kustomization's namespace off the object.
		helm.AddMetadata(m.Object, "annotations", map[string]string{konfig.HelmGeneratedAnnotation: "true"})
		encoded, err := yaml.Marshal(m.Object.Object)
		if err != nil {
			return nil, err
		}
		text.WriteString("---\n")
		text.Write(encoded)
	}
	return text.Bytes(), nil
}

// withChartMark moves what is known about an object of a chart out of its fields and into its manifest.
func withChartMark(m *manifest.Manifest) *manifest.Manifest {
	var mark build.Manifests
	if json.Unmarshal([]byte(manifest.String(m.Object.Object, chartKey)), &mark) != nil || len(mark) != 1 {
		return m
	}
	delete(m.Object.Object, chartKey)
	if rendered := mark[0].Object; rendered != nil {
		// A patch may have set a password.
		patched := randomPasswords(&manifest.Manifest{Object: m.Object, RandomPasswords: mark[0].RandomPasswords})
		mark[0].RandomPasswords = slices.DeleteFunc(mark[0].RandomPasswords, func(key string) bool {
			return manifest.String(rendered.Object, "data", key) != manifest.String(patched.Object, "data", key)
		})
	}
	mark[0].Object = m.Object
	return mark[0]
}

// randomPasswords returns a Secret that holds a checksum of each random password in a manifest, or nil if it has none.
func randomPasswords(m *manifest.Manifest) *manifest.Object {
	if len(m.RandomPasswords) == 0 {
		return nil
	}
	sums := map[string]any{}
	for _, key := range m.RandomPasswords {
		value := manifest.String(m.Object.Object, "data", key) + manifest.String(m.Object.Object, "stringData", key)
		sums[key] = fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
	}
	return &manifest.Object{Object: map[string]any{"kind": manifest.Secret.Kind, "data": sums}}
}
