package helm

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A run is one execution of a release's templates.
type run struct {
	// variant is 0 or 1. The two differ in all that differs from one sync to the next.
	variant int
	// nextDay puts the time of variant 1 in the same month as that of variant 0.
	nextDay bool
	// redraws gives variant 0 the random text of variant 1, and leaves its times, salts and certificates.
	redraws bool
	// revision is 0 for an install.
	revision int
	// lookup stands in for the template function, if it is set.
	lookup lookupFunc
}

type lookupFunc = func(apiVersion, kind, namespace, name string) (map[string]any, error)

// releaseData returns what a template sees as .Release.
func (r run) releaseData(settings deployer.Chart) map[string]any {
	revision := max(r.revision, 1)
	if settings.Installed {
		// helm template knows no other revision than the first.
		revision += r.variant
	}
	return map[string]any{
		"Name": settings.Release, "Namespace": settings.Namespace, "Service": "Helm",
		"IsInstall": r.revision == 0, "IsUpgrade": r.revision > 0, "Revision": revision,
	}
}

// render renders the release as its deployer installs or upgrades it.
func (r *release) render(values map[string]any, variant int) (rendering, *fault) {
	now, failure := r.renderRevision(values, run{variant: variant, revision: r.Chart.Revision})
	rises := r.Chart.Revision > deployer.DeployedRevision
	if failure != nil || !rises || !mentions(now.chart, ".Release.Revision") {
		return now, failure
	}
	// A hook is created anew at each upgrade, so another revision is no edit of it.
	if before, failure := r.renderRevision(values, run{variant: variant, revision: deployer.DeployedRevision}); failure == nil {
		hooks := slices.DeleteFunc(before.objects, func(o chartObject) bool { return !IsHook(o.Object) })
		now.objects = append(slices.DeleteFunc(now.objects, func(o chartObject) bool { return IsHook(o.Object) }), hooks...)
	}
	return now, nil
}

// renderRevision gives an upgrade that fails with an empty lookup what the chart itself installs, since
// charts insist on finding the password that they stored. It does not start with that, as the objects
// that a chart writes only where it finds none would never be seen.
func (r *release) renderRevision(values map[string]any, this run) (rendering, *fault) {
	upgraded, failure := r.renderRun(values, this)
	if failure == nil || this.revision == 0 || !mentions(r.chart, "lookup") {
		return upgraded, failure
	}
	installed, installFailure := r.renderRun(values, run{variant: this.variant})
	if installFailure != nil {
		return rendering{}, failure
	}
	stored := storedObjects{objects: installed.objects, namespace: r.Chart.Namespace}
	this.lookup = stored.lookup
	upgraded, failure = r.renderRun(values, this)
	if failure != nil && stored.missed {
		// The cluster may well have what it looked for.
		return installed, nil
	}
	return upgraded, failure
}

func (r *release) renderRun(values map[string]any, this run) (rendering, *fault) {
	out, failure := r.execute(values, this)
	if failure != nil {
		return rendering{}, failure
	}
	objects, failure := r.decoder.objects(out)
	return rendering{out, objects}, failure
}

// storedObjects answers lookup from a release's own objects.
type storedObjects struct {
	objects   []chartObject
	namespace string
	// missed means that a template asked for something else.
	missed bool
}

func (s *storedObjects) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	for _, o := range s.objects {
		sameType := o.GetAPIVersion() == apiVersion && o.GetKind() == kind
		sameNamespace := namespace == "" || namespace == cmp.Or(o.GetNamespace(), s.namespace)
		if sameType && sameNamespace && o.GetName() == name {
			return asStored(o.Object), nil
		}
	}
	s.missed = true
	return map[string]any{}, nil
}

// asStored returns a copy of an object's fields, in which a Secret's stringData has become data.
func asStored(o *manifest.Object) map[string]any {
	fields := o.DeepCopy().Object
	if manifest.KindOf(o) != manifest.Secret {
		return fields
	}
	if fields["data"] == nil {
		fields["data"] = map[string]any{}
	}
	secret.FoldStringData(fields)
	return fields
}
