package predict

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/schemas"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// A schemaSource says where the sandbox got the schema of a kind.
type schemaSource int

const (
	// fromServer is a built-in kind, or a CRD from the cluster or the repository.
	fromServer schemaSource = iota
	// builtIn is one that diffbot brings, and that may be older than the cluster's.
	builtIn
	fromCatalog
	noSchema
	// notNeeded is no schema either, for a kind in which no field changes that one could refuse.
	notNeeded
)

// A definition is a CRD and where it is from.
type definition struct {
	crd    *manifest.Object
	source schemaSource
}

// definitions serves the custom kinds of a session.
type definitions struct {
	job      *job
	store    *store
	byKind   map[schema.GroupKind]definition
	warnings []finding.Warning
}

// customKinds groups the objects of kinds that need a CRD.
func customKinds(all syncObjects) map[schema.GroupKind]syncObjects {
	kinds := map[schema.GroupKind]syncObjects{}
	for _, o := range all {
		if !manifest.BuiltIn(o.ID.Group) {
			kinds[o.ID.GroupKind] = append(kinds[o.ID.GroupKind], o)
		}
	}
	return kinds
}

// define serves the kind of some objects by a CRD. If that is nil or not valid, it takes the best substitute
// for their manifests on one side of the change.
func (d *definitions) define(ctx context.Context, all syncObjects, side plan.Side, crd *manifest.Object) error {
	var kinds []schema.GroupVersionKind
	for _, o := range all {
		if desired := o.at(side); desired != nil && !slices.Contains(kinds, desired.GroupVersionKind()) {
			kinds = append(kinds, desired.GroupVersionKind())
		}
	}
	switch {
	case d.try(ctx, definition{crd, fromServer}):
	case len(kinds) > 0 && d.try(ctx, definition{builtInCRD(kinds), builtIn}):
	case len(kinds) > 0 && d.try(ctx, definition{d.catalogCRD(ctx, kinds, all[0].ID.Namespace != ""), fromCatalog}):
	default:
		// If even this is refused, the kind's name is not valid, and its objects are rejected as not served.
		d.try(ctx, definition{schemaless(all), noSchema})
	}
	return ctx.Err()
}

// defineBase serves each kind in use as it is defined before the change.
func (d *definitions) defineBase(ctx context.Context, inUse syncObjects) error {
	relabeled := relabeledKinds(d.job)
	for kind, all := range customKinds(inUse) {
		if relabeled[kind] && d.try(ctx, definition{schemaless(all), notNeeded}) {
			continue
		}
		if err := d.define(ctx, all, plan.Base, findCRD(d.job, all, plan.Base)); err != nil {
			return err
		}
	}
	return nil
}

// builtInCRD returns the CRD that diffbot brings for a kind, if it has all of some versions.
func builtInCRD(versions []schema.GroupVersionKind) *manifest.Object {
	crd := schemas.BuiltIn(versions[0].GroupKind())
	lacks := func(gvk schema.GroupVersionKind) bool {
		return !slices.Contains(manifest.ServedVersions(crd), gvk.Version)
	}
	if crd == nil || slices.ContainsFunc(versions, lacks) {
		return nil
	}
	return crd
}

// catalogCRD returns a CRD from the target's catalogue, if that has all of some versions.
func (d *definitions) catalogCRD(ctx context.Context, versions []schema.GroupVersionKind, namespaced bool) *manifest.Object {
	catalog := d.job.Settings.SchemaCatalog
	if catalog == "" || d.store.download == nil {
		return nil
	}
	var joined *manifest.Object
	var entries []any
	for i, gvk := range versions {
		crd, err := schemas.FromCatalog(ctx, d.store.download, catalog, gvk, namespaced)
		if err != nil {
			d.warnings = append(d.warnings, finding.NoCatalogSchema.Warn(gvk.Kind, err.Error()))
		}
		if crd == nil {
			return nil
		}
		entry := manifest.Maps(crd.Object, "spec", "versions")[0]
		entry["storage"] = i == 0
		entries = append(entries, entry)
		joined = crd
	}
	manifest.Map(joined.Object, "spec")["versions"] = entries
	return joined
}

// fit returns a manifest without the fields that a built-in schema may just be too old to know, and those fields.
// A near miss of a stable schema's field stays, for the server to refuse. The manifest may be nil.
func (d *definitions) fit(desired *manifest.Object) (*manifest.Object, []schemas.UnknownField) {
	if desired == nil || d.byKind[manifest.KindOf(desired)].source != builtIn {
		return desired, nil
	}
	pruned, unknown := schemas.Prune(verdict.Decrypted(desired), d.byKind[manifest.KindOf(desired)].crd)
	if len(unknown) == 0 || schemas.Stable(manifest.KindOf(desired)) && slices.ContainsFunc(unknown, isNearMiss) {
		return desired, nil
	}
	return pruned, unknown
}

// fitPair returns a request that fits its kind's schema, and a note for each field that only the head lost.
func (d *definitions) fitPair(request diff.Pair) (diff.Pair, []verdict.Note) {
	base, old := d.fit(request.Base)
	head, unknown := d.fit(request.Head)
	request.Base, request.Head = base, head
	var notes []verdict.Note
	for _, field := range unknown {
		if !slices.Contains(old, field) {
			text := "diffbot's built-in schema has no field " + field.Path + ". Unless your cluster's is of another release, the field is a mistake."
			if isNearMiss(field) {
				text += " It may be meant as " + field.NearMissOf + "."
			}
			notes = append(notes, finding.DroppedField.Note("", text))
		}
	}
	return request, notes
}

func (d *definitions) try(ctx context.Context, def definition) bool {
	if def.crd == nil {
		return false
	}
	kind := manifest.Defined(def.crd)
	if old := d.byKind[kind]; old.source != fromServer {
		def.crd = withVersionsOf(def.crd, old.crd)
	}
	if d.store.install(ctx, def.crd) != nil {
		return false
	}
	d.byKind[kind] = def
	return true
}

// withVersionsOf returns a CRD that also lists, unserved, the versions of the substitute that it replaces.
// The base was applied in those, and the server could not otherwise convert what it stored.
func withVersionsOf(crd, substitute *manifest.Object) *manifest.Object {
	listed := manifest.Maps(crd.Object, "spec", "versions")
	var added []any
	for _, old := range manifest.Maps(substitute.Object, "spec", "versions") {
		if !slices.ContainsFunc(listed, func(entry map[string]any) bool { return entry["name"] == old["name"] }) {
			added = append(added, map[string]any{"name": old["name"], "served": false, "storage": false, "schema": old["schema"]})
		}
	}
	if len(added) == 0 || len(listed) == 0 {
		return crd
	}
	crd = crd.DeepCopy()
	spec := manifest.Map(crd.Object, "spec")
	versions, _ := spec["versions"].([]any)
	spec["versions"] = append(versions, added...)
	return crd
}

// defineHead moves each kind in use to the definition that it has after the change.
func (d *definitions) defineHead(ctx context.Context, toDryRun syncObjects, fromBase bool) error {
	for kind, all := range customKinds(toDryRun) {
		if d.byKind[kind].source == notNeeded {
			continue
		}
		isFromGit := fromBase || d.job.crds.redefines(kind) || d.job.crds.owns(kind)
		if isFromGit && d.try(ctx, definition{crd: findCRD(d.job, all, plan.Head)}) {
			continue
		}
		// A CRD from elsewhere may be out of date, so a version that it lacks is no reason to reject.
		unserved := func(o *syncObject) bool {
			_, served := d.store.served.Resource(o.gvk())
			return !served && o.Head != nil
		}
		def, known := d.byKind[kind]
		substitute := def.source != fromServer && slices.ContainsFunc(all, func(o *syncObject) bool { return o.Head != nil })
		isOutdated := !d.job.crds.owns(kind) && slices.ContainsFunc(all, unserved)
		if !known || substitute || isOutdated {
			if err := d.define(ctx, all, plan.Head, nil); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// findCRD returns the CRD of some objects of one kind on one side of the change, or nil. One that is not known
// to be deployed has to serve all their versions.
func findCRD(j *job, all syncObjects, side plan.Side) *manifest.Object {
	var deployed *manifest.Object
	if crd := j.crds[all[0].ID.GroupKind]; crd != nil {
		deployed = crd.at(side)
		if deployed != nil && (!crd.foreign || crd.edited) {
			return deployed
		}
	}
	var found *plan.Definition
	for _, o := range all {
		if o.at(side) == nil {
			continue
		}
		gvk := o.at(side).GroupVersionKind()
		if found == nil {
			found = outsideCRD(j, gvk, side)
		}
		if found == nil || !found.Deployed && !slices.Contains(manifest.ServedVersions(found.CRD), gvk.Version) {
			return deployed
		}
	}
	// The scope of a kind in which at most labels change is a guess, and its objects go by that.
	if found == nil || manifest.DefinesNamespaced(found.CRD) != (all[0].ID.Namespace != "") {
		return deployed
	}
	return found.CRD
}

func (o *syncObject) at(side plan.Side) *manifest.Object {
	if side == plan.Base {
		return o.base
	}
	return o.head
}

// schemaless returns a CRD that takes anything, in every version that some objects use.
func schemaless(all syncObjects) *manifest.Object {
	var names []string
	for _, o := range all {
		for _, m := range o.Manifests() {
			names = append(names, m.GroupVersionKind().Version)
		}
	}
	return schemas.Schemaless(all[0].ID.GroupKind, distinct(names), all[0].ID.Namespace != "")
}

// offByDefault reports whether a built-in API that the sandbox does not serve could be turned on in a cluster.
func offByDefault(o *manifest.Object, kubeVersion string) bool {
	apiVersion := o.GroupVersionKind().Version
	lifecycle, dated := apply.NewTyped(o).(interface{ APILifecycleRemoved() (major, minor int) })
	if !dated || !strings.Contains(apiVersion, "alpha") && !strings.Contains(apiVersion, "beta") {
		return false
	}
	major, minor := lifecycle.APILifecycleRemoved()
	return version.MajorMinor(uint(major), uint(minor)).GreaterThan(version.MustParseMajorMinor(kubeVersion))
}
