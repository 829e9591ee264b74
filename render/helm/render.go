package helm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/worker"
)

// RenderInWorker is [Render] for a job that is in a worker already.
func RenderInWorker(parent *worker.Parent, job Job) Result {
	r, failure := loadChart(parent, job)
	if failure != nil {
		failure.Unavailable = failure.Unavailable || job.Chart.Guessed
		return Result{Err: &failure.Error}
	}
	result := Result{Info: &Info{Name: r.chart.Name(), Version: r.chart.Metadata.Version, AsksFor: askedAPIs(templatesOf(r.chart)...)}}
	if r.chart.Metadata.Type == "library" {
		if !job.Chart.Guessed {
			result.Err = &build.Error{Message: r.chart.Name() + " is a library chart, which cannot be installed"}
		}
		return result
	}
	result.Manifests, failure = r.manifests(result.Info)
	result.Outlines = r.decoder.crdFiles.outlinesAmong(result.Manifests)
	result.Info.LacksValues = job.Chart.MoreValues != ""
	result.Info.Ciphertext = ciphertextOf(r)
	if job.Chart.Upgrade.ReuseValues {
		// They were read from YAML, so they encode.
		defaults, _ := json.Marshal(r.chart.Values)
		result.Info.Defaults = string(defaults)
	}
	result.Warnings = r.warnings
	result.UsesSecrets = len(r.secrets) > 0
	if failure != nil {
		result.Err = r.explain(failure)
	}
	return result
}

// manifests also adds to info what only a render shows.
func (r *release) manifests(info *Info) ([]*manifest.Manifest, *fault) {
	if failure := r.loadValues(); failure != nil {
		failure.certain = true
		return nil, failure
	}
	if err := r.checkNames(r.chart.Metadata.Version); err != nil {
		return nil, &fault{Error: build.Error{Message: err.Error()}, certain: true}
	}
	values := r.fillUnknown(firstGuess)
	if failure := r.checkSchema(values); failure != nil {
		return nil, failure
	}
	first, failure := r.render(values, 0)
	if failure != nil && r.variables.usedBelow(r.values) {
		// A chart may check a value, or write it where YAML allows no brace.
		plain := r.fillUnknown(plainGuess)
		if again, stillFails := r.render(plain, 0); stillFails == nil {
			first, failure, values = again, nil, plain
		}
	}
	hider := secretHider{r, values}
	if failure != nil {
		return nil, hider.hideInError(failure)
	}
	objects := first.objects
	marks := marker{r, objects, values}
	if first.varies {
		marks.markRandom()
	}
	marks.markUnknown()
	marks.markLookups()
	marks.markPasswords(first.output)
	objects, failure = hider.hideInObjects(objects)
	if failure != nil {
		return nil, failure
	}
	if failure := r.checkRefusals(objects); failure != nil {
		return nil, failure
	}
	crds, failure := r.decoder.crds(first.chart)
	if failure != nil {
		return nil, failure
	}
	r.checksums.hide(objects, r.values, r.Decrypted)
	var manifests []*manifest.Manifest
	for _, o := range withoutDuplicates(slices.Concat(crds, objects), r.Chart.Namespace) {
		manifests = append(manifests, o.Manifest)
	}
	info.Oversize = oversize(r, first, values)
	info.AsksFor = apisThatMatter(r, values, first.output)
	info.AsksIfInstall = installDiffers(r, values, first.output)
	return manifests, nil
}

// A rendering is an output with its objects.
type rendering struct {
	output
	objects []chartObject
}

func (r *release) checkSchema(values map[string]any) *fault {
	if r.Chart.SkipSchema {
		return nil
	}
	enabled, all, failure := r.enable(values)
	if failure != nil {
		return failure
	}
	check := schemaCheck{parent: r.parent, secrets: r.secrets, unknown: r.unknownValues()}
	check.run(enabled, all, nil)
	r.warnings = append(r.warnings, check.warnings...)
	return check.err()
}

// A marker renders a release again with some input replaced, and marks the objects that then differ.
type marker struct {
	*release
	objects []chartObject
	// filled are the values that gave the objects, with a guess for each unknown one.
	filled map[string]any
}

func (m marker) markRandom() {
	other, failure := m.render(m.filled, 1)
	if failure != nil {
		return
	}
	for i, d := range compare(m.objects, other.objects) {
		m.objects[i].RandomFields = pathStrings(d.fields)
		if !IsHook(m.objects[i].Object) && (d.twin.Manifest == nil || d.twin.ID() != m.objects[i].ID()) {
			m.objects[i].Assumed = "the chart gives it another name at each sync"
		}
	}
	m.markDated()
}

// markDated finds the random names that hold only the month or the year, and so most likely outlast the next sync.
// An object that holds data stays marked, since the sync that does rename it loses the data.
func (m marker) markDated() {
	mayBeDated := func(o chartObject) bool {
		return o.HasRandomName() && !IsHook(o.Object) && !manifest.HoldsData(o.Object)
	}
	if !slices.ContainsFunc(m.objects, mayBeDated) {
		return
	}
	soon, failure := m.renderRevision(m.filled, run{variant: 1, nextDay: true, revision: m.Chart.Revision})
	if failure != nil {
		return
	}
	for i, d := range compare(m.objects, soon.objects) {
		if mayBeDated(m.objects[i]) && d.twin.Manifest != nil && d.twin.ID() == m.objects[i].ID() {
			m.objects[i].RandomFields = slices.DeleteFunc(m.objects[i].RandomFields, func(path string) bool { return path == "metadata.name" })
			m.objects[i].Assumed = "the chart names it after the month or the year"
		}
	}
}

// explain says where a render failed, and whether the deployer would fail too.
func (r *release) explain(failure *fault) *build.Error {
	switch {
	case failure.File != "" || failure.template == "":
	case failure.Line > 0:
		failure.Message = fmt.Sprintf("%s:%d: %s", failure.template, failure.Line, failure.Message)
	default:
		failure.Message = failure.template + ": " + failure.Message
	}
	lacking := ""
	switch {
	case failure.Unavailable || failure.unparsed:
	case r.Chart.Guessed && len(r.Chart.Values) > 0:
		lacking = "with the values that were guessed"
	case r.Chart.Guessed:
		lacking = "with its default values"
	case r.Chart.MoreValues != "":
		lacking = "without the values in " + r.Chart.MoreValues
	case !failure.certain && len(r.unknownValues()) > 0:
		lacking = "without the values that only the cluster has"
	}
	if lacking != "" {
		failure.Unavailable = true
		failure.Message = "the chart does not render " + lacking + ": " + failure.Message
	}
	return &failure.Error
}

// checkNames refuses the release's name, and an artifact whose tag is not the chart's version, as the deployer would.
func (j Job) checkNames(chartVersion string) error {
	err := chartutil.ValidateReleaseName(j.Chart.Release)
	if err != nil && !variables(j.Chart.Variables).usedBy(j.Chart.Release) {
		return fmt.Errorf("%q: %w", j.Chart.Release, err)
	}
	if j.Chart.Build != deployer.BuildDigest {
		return nil
	}
	tag, tagErr := semver.NewVersion(j.Tag)
	version, versionErr := semver.NewVersion(chartVersion)
	if tagErr == nil && versionErr == nil && !tag.Equal(version) {
		return fmt.Errorf("the artifact's tag %s is not the chart's version %s", j.Tag, chartVersion)
	}
	return nil
}

// version returns a chart's version with the build metadata that the deployer adds.
func (j Job) version(chartVersion string, this run) string {
	const digits = 12
	plain, _, _ := strings.Cut(chartVersion, "+")
	_, digest, _ := strings.Cut(j.Digest, ":")
	switch {
	case j.Chart.Build == deployer.BuildDigest && len(digest) >= digits:
		return plain + "+" + digest[:digits]
	case j.Chart.Build == deployer.BuildUnknown:
		return fmt.Sprintf("%s+%d", plain, 1+this.variant)
	case j.Chart.Build == deployer.BuildCommit:
		// The commit is unknown. All that matters is that each upgrade has another.
		return plain + "+" + strings.Repeat(string(rune('a'+this.revision+this.variant)), digits)
	}
	return chartVersion
}
