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

// A dryRunner is a pair and the server that is asked about it.
type dryRunner struct {
	Pair
	server dynamic.Interface
	client dynamic.ResourceInterface
	reader *cluster.Reader
}

// A dryRun is one request with a manifest, and the answer to it.
type dryRun struct {
	dryRunner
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
	r := dryRunner{Pair: pair, server: server, client: client, reader: reader}
	var v Verdict
	switch {
	case r.Head == nil:
		v = r.remove(ctx)
	case r.Base != nil && r.Base.GetName() != r.Head.GetName():
		v = r.rename(ctx)
	default:
		v = r.apply(ctx)
	}
	v.Base, v.Head = r.Base, r.Head
	v.Causes = nameQuantities(v.Causes, r.Head)
	v.fromBase = r.FromBase
	isMadeAnew := r.Hook || r.Recreates != ""
	v.Drifts = !r.FromBase && v.Err == nil && !isMadeAnew
	return v.compared()
}

// apply dry-runs the head manifest as the deployer would apply it.
func (r dryRunner) apply(ctx context.Context) Verdict {
	if fault := manifest.Unaddressable(r.Head); fault != "" {
		return rejected(nil, splitCause(fault))
	}
	if r.Hook {
		return r.hook(ctx).With(finding.Hook.Note("", ""))
	}
	stored, err := r.fetch(ctx, r.Head)
	if err != nil {
		return r.unchecked(nil, err)
	}
	if mark := r.skipMark(stored); mark != "" {
		v := Verdict{Action: Unchanged, Before: stored, After: stored}
		if !manifest.Same(r.Base, r.Head) {
			v = v.With(finding.StaysLive.Note("", "The deployer skips it, because in the cluster it has "+mark+"."))
		}
		return v
	}
	if stored != nil && r.Recreates != "" {
		return r.prepare(r.Head, stored).recreate(ctx, []Cause{{Message: r.Recreates}})
	}

	d, methodNotes := r.send(ctx, stored).orClientSide(ctx)
	var v Verdict
	switch {
	case d.err == nil && d.stored == nil:
		v = d.checkAddresses(ctx, Verdict{Action: Create, After: d.result})
	case d.err == nil:
		v = acceptedUpdate{d}.verdict(ctx)
	case !isRefusal(d.err) || d.isRace():
		return r.unchecked(d.stored, d.err)
	case d.stored != nil:
		v = refusedUpdate{d}.verdict(ctx)
	default:
		v = rejected(nil, causesOf(d.err)...)
	}
	return v.With(methodNotes...).With(d.newWarnings(ctx)...)
}

// hook checks an object that never meets its stored version.
func (r dryRunner) hook(ctx context.Context) Verdict {
	d := r.prepare(r.Head, nil)
	err := tryCreate(ctx, d.applier, r.client, d.desired)
	switch {
	case err == nil:
		return Implied(r.Base, r.Head)
	case !isRefusal(err):
		return r.unchecked(nil, err)
	case r.Base != nil && causesOf(err)[0].Type == OverQuota:
		return Implied(r.Base, r.Head).With(quotaIsFull(err))
	}
	return rejected(nil, causesOf(err)...)
}

// send dry-runs the head. If the stored object changed since it was read, it tries again, so that a
// controller's write does not pass for part of the change.
func (r dryRunner) send(ctx context.Context, stored *manifest.Object) dryRun {
	const tries = 3
	if stored == nil && r.CreatesClientSide {
		return r.createEitherWay(ctx)
	}
	if stored != nil && r.DryRunsFirst && len(r.Keep) > 0 {
		// The deployer's own dry run has the manifest's values in every field.
		unkept := r
		unkept.Keep = nil
		if d := unkept.prepare(r.Head, stored).run(ctx); isRefusal(d.err) {
			return d
		}
	}
	for try := 1; ; try++ {
		d := r.prepare(r.Head, stored).run(ctx)
		if stored == nil || try == tries || !d.isStale() {
			return d
		}
		var err error
		stored, err = cluster.Get(ctx, r.client, r.Head.GetName())
		if err != nil {
			return dryRun{dryRunner: r, err: err}
		}
	}
}

// createEitherWay takes a new object that only one of kubectl's methods can apply.
func (r dryRunner) createEitherWay(ctx context.Context) dryRun {
	clientSide := r.runClientSide(ctx, nil)
	if !isRefusal(clientSide.err) {
		return clientSide
	}
	serverSide := r.prepare(r.Head, nil).run(ctx)
	if serverSide.err == nil {
		warning := "A client-side apply fails, so it needs --server-side: " + causesOf(clientSide.err)[0].String()
		serverSide.warnings = append(serverSide.warnings, warning)
	}
	return serverSide
}

func (r dryRunner) runClientSide(ctx context.Context, stored *manifest.Object) dryRun {
	r.Applier.Method = apply.ClientSide
	return r.prepare(r.Head, stored).run(ctx)
}

func (r dryRunner) prepare(desired, stored *manifest.Object) dryRun {
	applier := r.Applier.For(stored, r.Base, r.Head)
	return dryRun{dryRunner: r, applier: applier, desired: r.withStoredValues(desired, stored), stored: stored}
}

func (d dryRun) run(ctx context.Context) dryRun {
	d.result, d.err = d.applier.Send(cluster.CollectWarnings(ctx, &d.warnings), d.client, d.desired, d.stored, apply.DryRun)
	if d.err == nil && d.stored != nil {
		d.result = d.withoutManualEdits(ctx)
	}
	return d
}

// isStale reports whether the stored object has changed since it was read.
func (d dryRun) isStale() bool {
	return apierrors.IsConflict(d.err) || d.err == nil && d.result.GetResourceVersion() != d.stored.GetResourceVersion()
}

// isRace reports whether a conflict comes from other writers,
// and not from a manifest that names the version or the UID of the stored object.
func (d dryRun) isRace() bool {
	return apierrors.IsConflict(d.err) && d.desired.GetResourceVersion() == "" && d.desired.GetUID() == ""
}

func (r dryRunner) fetch(ctx context.Context, desired *manifest.Object) (*manifest.Object, error) {
	if desired.GetName() == "" || manifest.Unaddressable(desired) != "" {
		return nil, nil
	}
	if r.Stored != nil && r.Stored.GetName() == desired.GetName() {
		return r.Stored, nil
	}
	return r.reader.Get(ctx, r.Resource, desired.GetNamespace(), desired.GetName())
}

// skipMark returns the label or annotation for which the deployer leaves a stored object alone, or "".
// One on an object from the base proves nothing, since a manifest that has it is never applied.
func (p Pair) skipMark(stored *manifest.Object) string {
	if stored == nil || p.FromBase {
		return ""
	}
	for key, value := range p.SkipStored {
		if strings.EqualFold(stored.GetLabels()[key], value) || strings.EqualFold(stored.GetAnnotations()[key], value) {
			return key + ": " + value
		}
	}
	return ""
}

func (p Pair) unchecked(stored *manifest.Object, err error) Verdict {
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
func (d dryRun) orClientSide(ctx context.Context) (dryRun, []Note) {
	// A real cluster's object shows how it is applied.
	isShown := d.stored != nil && !d.FromBase
	isCertain := d.ServerSideOnlyIf == "" || isShown
	if isCertain || d.applier.Method != apply.ServerSide || !isRefusal(d.err) {
		return d, nil
	}
	clientSide := d.runClientSide(ctx, d.stored)
	if clientSide.err != nil {
		return d, nil
	}
	text := "It passes client-side, and fails if " + d.ServerSideOnlyIf + ": "
	return clientSide, []Note{finding.ServerWarning.Note("", text).Quoting(causesOf(d.err)[0].String())}
}
