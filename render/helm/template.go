package helm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/worker"
)

// A release is a loaded chart with its values, which can be rendered any number of times.
type release struct {
	Job
	parent    *worker.Parent
	chart     *chart.Chart
	values    map[string]any
	secrets   []deployer.ValuePath
	variables variables
	warnings  []finding.Warning
	checksums checksums
	lookups   lookups
	decoder   decoder
}

func loadChart(parent *worker.Parent, job Job) (*release, *fault) {
	l := chartLoader{parent: parent, origins: origins{}, crdFiles: newCRDFiles()}
	loaded, failure := l.load(job.top(parent).join(job.Path), 0)
	if failure != nil {
		return nil, failure
	}
	job.Chart.Release = cmp.Or(job.Chart.Release, loaded.Name())
	job.Chart.Namespace = cmp.Or(job.Chart.Namespace, "default")
	job.Chart.Installed = job.Chart.Installed || job.Chart.Guessed
	return &release{
		Job: job, parent: parent, chart: loaded, variables: job.Chart.Variables, warnings: l.warnings,
		decoder: decoder{job.Chart, l.origins, l.crdFiles}, checksums: checksums{},
	}, nil
}

func (r *release) loadValues() *fault {
	repository := folder{files: r.parent.Tree(r.Repository), name: ".", inRepository: true}
	reader := valuesReader{parent: r.parent, top: r.top(r.parent), repository: repository}
	var failure *fault
	if len(r.Chart.Defaults) > 0 {
		packager := reader
		packager.readsUTF16 = true
		r.chart.Values, failure = packager.merge(r.Chart.Defaults)
		if failure != nil {
			return failure
		}
	}
	r.values, failure = reader.merge(r.Chart.Values)
	if manifest.Field(r.values, "sops", "mac") != nil {
		delete(r.values, "sops")
	}
	r.values = r.Decrypted.withDefaults(r.values, r.chart.Values)
	r.secrets = secretValues(r)
	return failure
}

func (r *release) warn(warning finding.Warning) {
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// enable returns a copy of the chart with only those dependencies that the values turn on, and all its values.
func (r *release) enable(values map[string]any) (*chart.Chart, map[string]any, *fault) {
	enabled := clone(r.chart)
	if err := chartutil.ProcessDependencies(enabled, values); err != nil {
		return nil, nil, valuesError(err)
	}
	all, err := util.CoalesceValues(enabled, values)
	if err != nil {
		return nil, nil, valuesError(err)
	}
	r.removeNulled(enabled, values, all)
	return enabled, all, nil
}

// valuesError cuts the value off Helm's "type mismatch on NAME: VALUE".
func valuesError(err error) *fault {
	cause, _, _ := strings.Cut(err.Error(), ":")
	return errorf("the values do not fit the chart's dependencies: %s", cause)
}

// An output is what the engine wrote.
type output struct {
	// chart has only the enabled dependencies.
	chart *chart.Chart
	texts map[string]string
	// varies means that another install would write something else.
	varies bool
	// draws means that random text is a cause of that, and onlyDraws that there is no other.
	draws, onlyDraws bool
}

// execute runs the templates.
func (r *release) execute(values map[string]any, this run) (output, *fault) {
	enabled, all, failure := r.enable(values)
	if failure != nil {
		return output{}, failure
	}
	enabled.Metadata.Version = r.version(r.chart.Metadata.Version, this)
	capabilities, failure := r.capabilities(enabled)
	if failure != nil {
		return output{}, failure
	}
	replaced := constants{variant: this.variant, nextDay: this.nextDay, redraws: this.redraws}
	functions := replaced.functions()
	functions["deepCopy"] = deepCopy
	functions["toYaml"] = toYAML
	functions["fromYaml"] = fromYAML
	functions["lookup"] = r.lookups.watch(this.lookup)
	missing := ""
	functions["required"] = func(message string, value any) (any, error) {
		if value == nil || value == "" {
			missing = cmp.Or(message, "a required value is missing")
			return value, errors.New(missing)
		}
		return value, nil
	}
	maps.Copy(functions, r.checksums.functions())
	texts, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), enabled, common.Values{
		"Values":       common.Values(all),
		"Capabilities": capabilities,
		"Release":      this.releaseData(r.Chart),
	})
	if err != nil {
		return output{}, templateError(err, missing, r.values, r.decoder.origins.ofTemplates(enabled))
	}
	unknownBuild := r.Chart.Build == deployer.BuildUnknown || r.Chart.Build == deployer.BuildCommit
	usesRevision := r.Chart.Installed && mentions(enabled, ".Release.Revision")
	variesOtherwise := replaced.called || unknownBuild || usesRevision
	return output{
		chart: enabled, texts: texts,
		varies: replaced.drew || variesOtherwise, draws: replaced.drew, onlyDraws: replaced.drew && !variesOtherwise,
	}, nil
}

func (r *release) capabilities(enabled *chart.Chart) (*common.Capabilities, *fault) {
	capabilities := common.DefaultCapabilities.Copy()
	if version := cmp.Or(r.Chart.KubeVersion, r.Capabilities.KubeVersion); version != "" {
		if strings.Count(version, ".") == 1 && r.Chart.KubeVersion == "" {
			// A server always tells its patch number.
			version += ".0"
		}
		parsed, err := common.ParseKubeVersion(version)
		if err != nil {
			return nil, errorf("%q is not a Kubernetes version", version)
		}
		capabilities.KubeVersion = *parsed
	}
	switch {
	case len(r.Chart.APIVersions) > 0:
		// helm template adds its --api-versions to the defaults.
		capabilities.APIVersions = slices.Concat(capabilities.APIVersions, r.Chart.APIVersions)
	case !r.Chart.Installed:
		capabilities.APIVersions = slices.Concat(capabilities.APIVersions, r.Capabilities.APIVersions)
	case len(r.Capabilities.APIVersions) > 0:
		capabilities.APIVersions = r.Capabilities.APIVersions
	}
	if r.Chart.Installed {
		crds, failure := r.decoder.crds(enabled)
		if failure != nil {
			return nil, failure
		}
		capabilities.APIVersions = slices.Concat(capabilities.APIVersions, servedAPIs(crds))
	}
	needed := enabled.Metadata.KubeVersion
	version := capabilities.KubeVersion.String()
	switch {
	case needed == "" || chartutil.IsCompatibleRange(needed, version):
	case r.Capabilities.Assumed && r.Chart.KubeVersion == "":
		r.warn(finding.KubeVersion.Warn(needed, version))
	default:
		failure := errorf("the chart needs Kubernetes %s, not %s", needed, version)
		failure.certain = true
		return nil, failure
	}
	return capabilities, nil
}

func servedAPIs(crds []chartObject) []string {
	var apis []string
	for _, crd := range crds {
		kind := manifest.Defined(crd.Object)
		for _, version := range manifest.ServedVersions(crd.Object) {
			apis = append(apis, kind.Group+"/"+version, kind.Group+"/"+version+"/"+kind.Kind)
		}
	}
	return apis
}

var (
	position    = regexp.MustCompile(`([^\s():"]+):(\d+)`)
	errorPrefix = regexp.MustCompile(`^(?:execution|parse) error at \([^)]*\): `)
	// callChain is all but the last step in the engine's list of the templates that were being executed.
	callChain = regexp.MustCompile(`(?s)^.*executing "[^"]*" (at <)`)
)

// templateError shortens the engine's message. missing is the message of a call of required, if that failed.
func templateError(err error, missing string, values map[string]any, files map[string]string) *fault {
	const longest = 600
	text := callChain.ReplaceAllString(errorPrefix.ReplaceAllString(err.Error(), ""), "$1")
	text = secret.DropCredentials(hidePasswords(cmp.Or(missing, text), values))
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	unparsed := strings.HasPrefix(err.Error(), "parse error")
	failure := &fault{Error: build.Error{Message: text}, certain: missing != "" || unparsed, unparsed: unparsed}
	for _, match := range position.FindAllStringSubmatch(err.Error(), -1) {
		if file, found := files[match[1]]; found {
			failure.File = file
			failure.Line, _ = strconv.Atoi(match[2])
			failure.template = match[1]
			break
		}
	}
	return failure
}
