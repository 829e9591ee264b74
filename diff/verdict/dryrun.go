package verdict

import (
	"cmp"
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A judge is a pair and the server that is asked about it.
type judge struct {
	Pair
	server dynamic.Interface
	client dynamic.ResourceInterface
	reader *cluster.Reader
}

// A dryRun is one request with a manifest, and the answer to it.
type attempt struct {
	judge
	applier apply.Applier
	// desired is the manifest as it is sent. stored is nil for a new object, and result for a refused one.
	desired, stored, result *manifest.Object
	warnings                []string
	err                     error
}

// DryRun returns the verdict on a pair. If the server gives none, it is the implied one, with an error.
// The reader is the server's, and finds the stored object.
func DryRun(ctx context.Context, server dynamic.Interface, reader *cluster.Reader, pair Pair) Verdict {
	pair.Base, pair.Head = Decrypted(pair.Base), Decrypted(pair.Head)
	client := server.Resource(pair.Resource).Namespace(cmp.Or(pair.Head, pair.Base).GetNamespace())
	j := judge{Pair: pair, server: server, client: client, reader: reader}
	var v Verdict
	switch {
	case j.Head == nil:
		v = j.remove(ctx)
	case j.Base != nil && j.Base.GetName() != j.Head.GetName():
		v = j.rename(ctx)
	default:
		v = j.apply(ctx)
	}
	v.Base, v.Head = j.Base, j.Head
	v.Causes = nameQuantities(v.Causes, j.Head)
	v.seeded = j.Seeded
	isMadeAnew := j.Hook || j.Recreates != ""
	v.Drifts = !j.Seeded && v.Err == nil && !isMadeAnew
	return v.compared()
}

// apply dry-runs the head manifest as the deployer would apply it.
func (j judge) apply(ctx context.Context) Verdict {
	if fault := manifest.Unaddressable(j.Head); fault != "" {
		return rejected(nil, splitCause(fault))
	}
	if j.Hook {
		return j.hook(ctx).With(finding.Hook.Note("", ""))
	}
	stored, err := j.fetch(ctx, j.Head)
	if err != nil {
		return j.unjudged(nil, err)
	}
	if mark := j.skipMark(stored); mark != "" {
		v := Verdict{Action: Unchanged, Before: stored, After: stored}
		if !manifest.Same(j.Base, j.Head) {
			v = v.With(finding.StaysLive.Note("", "The deployer skips it, because in the cluster it has "+mark+"."))
		}
		return v
	}
	if stored != nil && j.Recreates != "" {
		return j.prepare(j.Head, stored).recreate(ctx, []Cause{{Message: j.Recreates}})
	}

	a, methodNotes := j.send(ctx, stored).orClientSide(ctx)
	var v Verdict
	switch {
	case a.err == nil && a.stored == nil:
		v = a.checkAddresses(ctx, Verdict{Action: Create, After: a.result})
	case a.err == nil:
		v = acceptedUpdate{a}.verdict(ctx)
	case !isRefusal(a.err) || a.isRace():
		return j.unjudged(a.stored, a.err)
	case a.stored != nil:
		v = refusedUpdate{a}.verdict(ctx)
	default:
		v = rejected(nil, causesOf(a.err)...)
	}
	return v.With(methodNotes...).With(a.newWarnings(ctx)...)
}

// hook judges an object that never meets its stored version.
func (j judge) hook(ctx context.Context) Verdict {
	a := j.prepare(j.Head, nil)
	err := tryCreate(ctx, a.applier, j.client, a.desired)
	switch {
	case err == nil:
		return Implied(j.Base, j.Head)
	case !isRefusal(err):
		return j.unjudged(nil, err)
	case j.Base != nil && causesOf(err)[0].Type == OverQuota:
		return Implied(j.Base, j.Head).With(quotaIsFull(err))
	}
	return rejected(nil, causesOf(err)...)
}

// send dry-runs the head. If the stored object changed since it was read, it tries again, so that a
// controller's write does not pass for part of the change.
func (j judge) send(ctx context.Context, stored *manifest.Object) attempt {
	const tries = 3
	if stored == nil && j.CreatesClientSide {
		return j.createEitherWay(ctx)
	}
	if stored != nil && j.DryRunsFirst && len(j.Keep) > 0 {
		// The deployer's own dry run has the manifest's values in every field.
		unkept := j
		unkept.Keep = nil
		if a := unkept.prepare(j.Head, stored).run(ctx); isRefusal(a.err) {
			return a
		}
	}
	for try := 1; ; try++ {
		a := j.prepare(j.Head, stored).run(ctx)
		if stored == nil || try == tries || !a.isStale() {
			return a
		}
		var err error
		stored, err = cluster.Get(ctx, j.client, j.Head.GetName())
		if err != nil {
			return attempt{judge: j, err: err}
		}
	}
}

// createEitherWay takes a new object that only one of kubectl's methods can apply.
func (j judge) createEitherWay(ctx context.Context) attempt {
	clientSide := j.runClientSide(ctx, nil)
	if !isRefusal(clientSide.err) {
		return clientSide
	}
	serverSide := j.prepare(j.Head, nil).run(ctx)
	if serverSide.err == nil {
		warning := "A client-side apply fails, so it needs --server-side: " + causesOf(clientSide.err)[0].String()
		serverSide.warnings = append(serverSide.warnings, warning)
	}
	return serverSide
}

func (j judge) runClientSide(ctx context.Context, stored *manifest.Object) attempt {
	j.Applier.Method = apply.ClientSide
	return j.prepare(j.Head, stored).run(ctx)
}

func (j judge) prepare(desired, stored *manifest.Object) attempt {
	applier := j.Applier.For(stored, j.Base, j.Head)
	return attempt{judge: j, applier: applier, desired: j.withStoredValues(desired, stored), stored: stored}
}

func (a attempt) run(ctx context.Context) attempt {
	a.result, a.err = a.applier.Send(cluster.CollectWarnings(ctx, &a.warnings), a.client, a.desired, a.stored, apply.DryRun)
	if a.err == nil && a.stored != nil {
		a.result = a.withoutManualEdits(ctx)
	}
	return a
}

// isStale reports whether the stored object has changed since it was read.
func (a attempt) isStale() bool {
	return apierrors.IsConflict(a.err) || a.err == nil && a.result.GetResourceVersion() != a.stored.GetResourceVersion()
}

// isRace reports whether a conflict comes from other writers,
// and not from a manifest that names the version or the UID of the stored object.
func (a attempt) isRace() bool {
	return apierrors.IsConflict(a.err) && a.desired.GetResourceVersion() == "" && a.desired.GetUID() == ""
}

func (j judge) fetch(ctx context.Context, desired *manifest.Object) (*manifest.Object, error) {
	if desired.GetName() == "" || manifest.Unaddressable(desired) != "" {
		return nil, nil
	}
	return j.reader.Get(ctx, j.Resource, desired.GetNamespace(), desired.GetName())
}

// skipMark returns the label or annotation for which the deployer leaves a stored object alone, or "".
// One on a seeded object proves nothing, since a manifest that has it is never applied.
func (p Pair) skipMark(stored *manifest.Object) string {
	if stored == nil || p.Seeded {
		return ""
	}
	for key, value := range p.SkipStored {
		if strings.EqualFold(stored.GetLabels()[key], value) || strings.EqualFold(stored.GetAnnotations()[key], value) {
			return key + ": " + value
		}
	}
	return ""
}

func (p Pair) unjudged(stored *manifest.Object, err error) Verdict {
	v := Implied(p.Base, p.Head)
	if stored != nil && p.Base == nil {
		v.Action = Update
		v.Before = stored
	}
	return v.failed("This object", err)
}

// failed returns the verdict with a note that a part of it could not be checked.
func (v Verdict) failed(part string, err error) Verdict {
	v.Err = err
	return v.With(finding.Unverified.Note("", part+" could not be checked: ").Quoting(cluster.Explain(err)))
}

func rejected(stored *manifest.Object, causes ...Cause) Verdict {
	return Verdict{Action: Rejected, Before: stored, Causes: causes, FromManifests: true}
}

// tryCreate dry-runs a create. Validation and admission run before the name is checked, so a taken name is no fault.
func tryCreate(ctx context.Context, applier apply.Applier, client dynamic.ResourceInterface, desired *manifest.Object) error {
	_, err := applier.Create(ctx, client, desired, apply.DryRun)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// orClientSide follows a refused server-side apply with a client-side one, where the deployer may use either.
// If that passes, it takes the place of the first, and a note says when the sync fails.
func (a attempt) orClientSide(ctx context.Context) (attempt, []Note) {
	// A real cluster's object shows how it is applied.
	isShown := a.stored != nil && !a.Seeded
	isCertain := a.ServerSideOnlyIf == "" || isShown
	if isCertain || a.applier.Method != apply.ServerSide || !isRefusal(a.err) {
		return a, nil
	}
	clientSide := a.runClientSide(ctx, a.stored)
	if clientSide.err != nil {
		return a, nil
	}
	text := "It passes client-side, and fails if " + a.ServerSideOnlyIf + ": "
	return clientSide, []Note{finding.ServerWarning.Note("", text).Quoting(causesOf(a.err)[0].String())}
}
