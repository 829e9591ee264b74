package oracle_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A releaseSpec is the part of a HelmRelease's spec that decides what happens to objects.
type releaseSpec struct {
	Chart                                          struct{ Spec chartSpec }
	ChartRef                                       sourceRef
	ReleaseName, TargetNamespace, StorageNamespace string
	Suspend                                        bool
	Values                                         map[string]any
	ValuesFrom                                     []meta.ValuesReference
	PostRenderers                                  []struct{ Kustomize types.Kustomization }
	CommonMetadata                                 struct{ Labels, Annotations map[string]string }
	PostRenderStrategy                             action.PostRenderStrategy
	Install                                        struct {
		actionSpec
		ServerSideApply *bool
	}
	Upgrade struct {
		actionSpec
		ServerSideApply                      string
		Force, PreserveValues, CleanupOnFail bool
		Remediation                          struct {
			Retries              int
			Strategy             string
			RemediateLastFailure *bool
		}
	}
}

// An actionSpec holds the settings that an install and an upgrade each have.
type actionSpec struct {
	CRDs                                                        string
	DisableHooks, DisableSchemaValidation, DisableTakeOwnership bool
}

// A releaseTarget is what cannot change without a new install.
type releaseTarget struct{ name, namespace, storage, chart string }

// A release is a HelmRelease with its chart and values.
type release struct {
	releaseTarget
	server *server
	owner  manifest.ID
	spec   releaseSpec
	loaded *chart.Chart
	values map[string]any
	// helm3 says that the controller has Helm 3's defaults, and serverSide how the release was applied.
	helm3, serverSide bool
	// plainHooks says that the controller keeps hooks from the post-renderers.
	plainHooks bool
	// inputs is all that calls for an upgrade when it changes, and failed is how the last attempt with them ended.
	inputs string
	failed failure
}

var (
	helm3Controller      = regexp.MustCompile(`helm-controller:v1\.[0-4]\.|UseHelm3Defaults=true`)
	plainHooksController = regexp.MustCompile(`helm-controller:v1\.[0-5]\.|UseHelm3Defaults=true`)
)

func (f *flux) readRelease(ctx context.Context, o *manifest.Object) (*release, error) {
	r := &release{server: f.server, owner: manifest.IDOf(o)}
	encoded, err := json.Marshal(o.Object["spec"])
	if err = cmp.Or(err, json.Unmarshal(encoded, &r.spec)); err != nil {
		return nil, err
	}
	if r.loaded, err = f.loadChart(ctx, o.GetNamespace(), r.spec); err != nil {
		return nil, err
	}
	r.values, err = chartutil.ChartValuesFromReferences(ctx, logr.Discard(), f.client, o.GetNamespace(), r.spec.Values, r.spec.ValuesFrom...)
	if err != nil {
		return nil, err
	}
	name := o.GetName()
	if r.spec.TargetNamespace != "" {
		name = r.spec.TargetNamespace + "-" + name
	}
	r.releaseTarget = releaseTarget{
		name:      cmp.Or(r.spec.ReleaseName, name),
		namespace: cmp.Or(r.spec.TargetNamespace, o.GetNamespace()),
		storage:   cmp.Or(r.spec.StorageNamespace, o.GetNamespace()),
		chart:     r.loaded.Name(),
	}
	deployment := schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	if controller, err := f.get(ctx, deployment, "flux-system", "helm-controller"); err == nil {
		manifest.EachString(controller.Object, func(text string) {
			r.helm3 = r.helm3 || helm3Controller.MatchString(text)
			r.plainHooks = r.plainHooks || plainHooksController.MatchString(text)
		})
	}
	inputs, err := json.Marshal([]any{r.loaded.Metadata.Version, r.loaded.Values, r.values, r.spec.PostRenderers, r.spec.CommonMetadata})
	r.inputs = string(inputs)
	return r, errors.Join(err, f.addNamespace(ctx, r.storage))
}

// reconcileRelease chooses Helm's action as helm-controller does.
func (f *flux) reconcileRelease(ctx context.Context, o *manifest.Object) failure {
	next, err := f.readRelease(ctx, o)
	if err != nil || next.spec.Suspend {
		return failure{err: err}
	}
	last := f.releases[next.owner]
	if last != nil && last.releaseTarget != next.releaseTarget {
		if err := last.uninstall(); err != nil {
			return next.outcome(err)
		}
		last = nil
		delete(f.releases, next.owner)
	}
	if last != nil && last.inputs == next.inputs {
		return last.failed
	}
	revision := next.revision()
	if last == nil {
		next.failed = next.outcome(next.install(ctx))
	} else {
		next.failed = next.outcome(next.upgrade(ctx, last))
	}
	// An attempt that stored no revision is neither counted nor remediated.
	if next.revision() == revision {
		return next.failed
	}
	f.releases[next.owner] = next
	if last != nil && next.failed.err != nil {
		next.failed = next.remediate(ctx)
	}
	return next.failed
}

func (r *release) outcome(err error) failure { return failure{err, r.server.takeRefused()} }

// remediate handles a failed upgrade. It does not try the upgrade again, as that would fail in the same way.
func (r *release) remediate(ctx context.Context) failure {
	remediation := r.spec.Upgrade.Remediation
	retries := remediation.Retries != 0
	remediatesLast := remediation.RemediateLastFailure != nil && *remediation.RemediateLastFailure
	switch {
	case !retries && !remediatesLast:
		return r.failed
	case remediation.Strategy != "uninstall":
		rolledBack := r.outcome(r.rollback())
		return failure{errors.Join(r.failed.err, rolledBack.err), r.failed.refused}
	}
	if err := r.uninstall(); err != nil {
		return r.outcome(err)
	}
	return r.outcome(r.install(ctx))
}
