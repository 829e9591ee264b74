// Package helm renders a chart with Helm's template engine, in a confined worker and with no cluster.
//
// [Render] loads the chart and its values, and renders them. Where some input is secret, unknown or
// random, it renders again with that input replaced, and so learns which fields depend on it.
// render.go has the order of those steps, and sync.go how Helm then applies the objects.
package helm

import (
	"context"
	"fmt"
	"time"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/worker"
)

// maxCPU is the limit on one job. The largest public charts take about a second.
const maxCPU = 15 * time.Second

// A Job is a chart to render.
type Job struct {
	// Tree is the index of the worker's tree that holds the chart, and Path its folder or archive there.
	Tree int
	Path string
	// Repository is the index of the tree that is the repository under review, where values files may be.
	Repository int
	// Packaged means that the tree is an unpacked chart archive.
	Packaged bool
	// Archive is that archive's digest, if the tree holds all of its files.
	Archive string
	// InRepository means that the tree is the repository under review, so objects and errors name their file.
	InRepository bool
	// Tag and Digest are the chart's in its registry, if it comes from one.
	Tag, Digest  string
	Chart        deployer.Chart
	Capabilities Capabilities
	Decrypted    Decrypted
}

// Capabilities are what templates are told about the cluster. Helm's defaults fill in what is empty.
type Capabilities struct {
	// KubeVersion is such as v1.34.0.
	KubeVersion string
	// Assumed means that KubeVersion is only a default.
	Assumed bool
	// APIVersions holds each group and version, as in apps/v1, and each kind, as in apps/v1/Deployment.
	APIVersions []string
}

// A Result is a rendered chart, or why there is none.
type Result struct {
	// Info is set as soon as the chart is loaded, even if it then fails.
	Info      *Info
	Manifests build.Manifests
	Warnings  []finding.Warning
	Err       *build.Error
	// UsesSecrets means that some of its values are secret.
	UsesSecrets bool
	// Outlines are the indexes of the manifests that lack their schemas. [Render] completes them, and leaves none.
	Outlines map[int]outlineID `json:",omitempty"`
}

// Info describes a chart.
type Info struct {
	// Version is as the chart spells it, without what a deployer appends.
	Name, Version string
	// AsksFor are the APIs that its templates look for in .Capabilities.APIVersions, less some that cannot change the output.
	AsksFor []string
	// AsksIfInstall means that its templates may write something else for an install than for an upgrade.
	AsksIfInstall bool `json:",omitempty"`
	// Defaults are its default values as JSON, if an upgrade reuses them.
	Defaults   string `json:",omitempty"`
	Ciphertext Ciphertext
	// Oversize is the size of the record in which Helm stores the release, if that is over the limit.
	// LacksValues means that the real record is made with more values.
	Oversize    int  `json:",omitempty"`
	LacksValues bool `json:",omitempty"`
}

// A fault is a chart's error, with what [release.explain] needs to tell whether the deployer would fail too.
type fault struct {
	build.Error
	// certain means that it would fail whatever an unknown value is.
	certain bool
	// unparsed means that a template does not parse, which no values can mend.
	unparsed bool
	// template is where the engine stopped.
	template string
}

func errorf(format string, args ...any) *fault {
	return &fault{Error: build.Error{Message: fmt.Sprintf(format, args...)}}
}

func unavailablef(format string, args ...any) *fault {
	return &fault{Error: build.Error{Message: fmt.Sprintf(format, args...), Unavailable: true}}
}

var (
	renderTask = worker.Define("helm-render", RenderInWorker).Within(maxCPU).Cached(mayKeep)
	groupsTask = worker.Define("helm-groups", definedGroups).Within(maxCPU)
	crdsTask   = worker.Define("helm-crds", shippedCRDs).Within(maxCPU)
	unusedTask = worker.Define("helm-unused", unusedValues).Within(maxCPU).Cached(func([]string) bool { return true })
)

func init() {
	renderTask.Register()
	groupsTask.Register()
	crdsTask.Register()
	unusedTask.Register()
}

func mayKeep(result Result) bool {
	return result.Err == nil && !result.UsesSecrets && !result.Manifests.HaveSecret()
}

// Render renders a chart on a worker. The error is the worker's; the chart's own is in the result.
func Render(ctx context.Context, pool *worker.Pool, access *worker.Access, crds *SharedCRDs, job Job) (Result, error) {
	withCRDs := *access
	withCRDs.Parse = crds.outline
	result, err := renderTask.Run(ctx, pool, &withCRDs, job)
	for i, id := range result.Outlines {
		result.Manifests[i].Object = crds.object(id)
	}
	result.Outlines = nil
	return result, err
}

// DefinedGroups returns the API groups that a chart and its dependencies may hold CRDs for. It renders nothing.
func DefinedGroups(ctx context.Context, pool *worker.Pool, access *worker.Access, job Job) ([]string, error) {
	return groupsTask.Run(ctx, pool, access, job)
}

// ShippedCRDs returns the CRDs under files/ in a chart and its dependencies that may define a kind. It renders nothing.
func ShippedCRDs(ctx context.Context, pool *worker.Pool, access *worker.Access, job Job, kind string) (build.Manifests, error) {
	return crdsTask.Run(ctx, pool, access, crdSearch{job, kind})
}

// UnusedValues returns the keys that have no effect in the head, and that the change adds, edits or brings
// a chart that ignores. The base is nil for a new release. Jobs with secrets need an access with no cache.
func UnusedValues(ctx context.Context, pool *worker.Pool, access *worker.Access, base *Job, head Job) ([]string, error) {
	return unusedTask.Run(ctx, pool, access, change{base, head})
}
