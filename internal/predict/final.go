package predict

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A decider turns what the servers said about a job into its verdicts.
type decider struct {
	*job
	found *dryRunResults
	rules editedRules
}

func newOutcome(j *job, found *dryRunResults) Outcome {
	outcome := Outcome{
		WantedCRDs:  j.wantedCRDs,
		WantedNames: distinct(found.wantedNames),
		KubeVersion: found.version,
		Warnings:    finding.Distinct(found.warnings),
		Remarks:     distinct(slices.Concat(j.remarks, found.remarks)),
	}
	if len(found.errors) > 0 {
		outcome.Err = errors.New(strings.Join(distinct(found.errors), "; "))
	}
	d := decider{j, found, rulesEditedBy(j, found)}
	for _, o := range j.objects.without(isForeign) {
		if v, exists := d.finalVerdict(o); exists {
			outcome.Verdicts = append(outcome.Verdicts, v)
		}
	}
	return outcome
}

// finalVerdict returns the verdict that is reported on an object, or false if there is nothing to say.
func (d decider) finalVerdict(o *syncObject) (Verdict, bool) {
	a, checked := d.found.answers[o]
	pods, tried := d.found.pods[o]
	unread := d.found.unread[o]
	v := Verdict{Pair: o.Pair, mayNotGet: a.mayNotGet}
	switch {
	case o.decided != nil:
		v.Verdict = *o.decided
	case checked:
		v.Verdict = d.provenVerdict(o, a)
		v.Verdict = v.With(d.caveats(o, v.Verdict, a)...)
	case tried || unread != "" && o.pending:
		v.Verdict = o.untouched()
	default:
		return v, false
	}
	v.Verdict = o.withRelease(v.Verdict, a.fromBase)
	if v.Action == verdict.Delete && d.isRetained(o) {
		v.Notes = slices.DeleteFunc(slices.Clone(v.Notes), func(n verdict.Note) bool { return n.Code == finding.DataLoss.Code })
	}
	if checked && !a.fromBase {
		v.Hidden = o.unknowns.fields()
	}
	// What a new CRD does to an object is this change's doing, though the manifest is the same.
	v.Drifts = v.Drifts && !d.crds.redefines(o.ID.GroupKind)
	if tried && v.Action != verdict.Rejected {
		v.Verdict = v.With(pods)
	}
	switch {
	case unread == "" || !o.pending:
	case o.Base == nil:
		v.Verdict = v.With(unverified("It is taken to be new, and is not compared with the cluster: " + unread + "."))
	default:
		v.Verdict = v.With(unverified("It is compared with the base revision, not the cluster: " + unread + "."))
	}
	return v, true
}

// isRetained reports whether an object is a volume whose manifest has its data kept, or a claim that names one.
func (d decider) isRetained(o *syncObject) bool {
	if o.ID.GroupKind == manifest.Claim {
		o = d.byID[manifest.ID{GroupKind: manifest.Volume, Name: manifest.String(o.base.Object, "spec", "volumeName")}]
	}
	return o != nil && manifest.IsRetainedVolume(o.base)
}

// provenVerdict returns the server's verdict if it stands, and otherwise the one that takes its place.
func (d decider) provenVerdict(o *syncObject, a answer) verdict.Verdict {
	rejected := a.Action == verdict.Rejected && o.Head != nil
	updates := a.Action == verdict.Update || a.Action == verdict.Recreate
	exists := updates || rejected && cmp.Or(a.Before, o.base) != nil
	skippedBase := a.baseMissing && a.Action != verdict.Rejected
	switch {
	case o.createOnly(a) != "" && exists:
		if !o.edited {
			return o.untouched()
		}
		return o.untouched().With(staysLive("The cluster keeps what it has", o.createOnly(a)))
	case !o.edited && rejected && refusedBefore(o, a), !o.edited && !rejected && a.baseMissing:
		return o.untouched()
	case rejected:
		if why, detail := d.whyUnproven(o, a); why != "" {
			return o.implied(why, detail)
		}
		if a.releaseMayAccept {
			return mayBeRefused(o, a)
		}
	case skippedBase && !a.Has(finding.Unverified.Code) && !o.Policy.Apply.Hook:
		why := "it is not served"
		if len(a.baseCauses) > 0 {
			why = a.baseCauses[0].String()
		}
		if o.Head == nil {
			return o.implied("The sandbox could not hold it, so its delete was not tried: ", cmp.Or(o.unknowns.reason(), why))
		}
		const text = "The sandbox refuses it in the base, so the step from there was not checked: "
		return o.implied(text, cmp.Or(o.unknowns.reason(), why)).With(serverWarnings(a)...)
	}
	return a.Verdict
}

func serverWarnings(a answer) []verdict.Note {
	return slices.DeleteFunc(slices.Clone(a.Notes), func(n verdict.Note) bool { return n.Code != finding.ServerWarning.Code })
}

// whyUnproven says why a refusal may not be the cluster's, or not the change's doing. It returns "" for one that stands.
func (d decider) whyUnproven(o *syncObject, a answer) (why, detail string) {
	first := a.Causes[0].String()
	gap := slices.IndexFunc(a.Causes, func(cause verdict.Cause) bool { return cause.Type == verdict.Unequipped })
	byEditedRule := slices.IndexFunc(a.Causes, d.rules.refuse)
	switch {
	case a.sandboxed && gap >= 0:
		return "The sandbox lacks something that your cluster may have: ", a.Causes[gap].String()
	case o.unknowns.assumed() != "":
		return "The server refuses it, which proves nothing, since " + o.unknowns.assumed() + ": ", first
	case o.unknowns.reason() != "" && slices.ContainsFunc(a.Causes, o.mayBePlaceholder):
		return "The server could not check it: " + o.unknowns.reason() + ".", ""
	case refusedBefore(o, a):
		return "The sandbox refuses it in the base too, so this change is not the cause: ", a.baseCauses[0].String()
	case a.fromBase && o.Policy.Apply.Partial && a.Before == nil:
		return "It may hold only some fields of an object that the cluster has. On its own it is refused: ", first
	case a.schema == fromCatalog:
		return "The catalogue's schema refuses it, and may be out of date: ", first
	case !a.fromBase && byEditedRule >= 0:
		return "It is refused by a rule that this change edits, so it may pass afterwards: ", a.Causes[byEditedRule].String()
	}
	return "", ""
}

// refusedBefore reports whether the sandbox has nothing against the head that it does not have against the base.
func refusedBefore(o *syncObject, a answer) bool {
	isNew := func(cause verdict.Cause) bool {
		return !slices.ContainsFunc(a.baseCauses, func(old verdict.Cause) bool {
			old.Message = strings.ReplaceAll(old.Message, o.base.GetName(), o.ID.Name)
			return old.Like(cause) && !missesAnother(o, old, cause)
		})
	}
	return len(a.baseCauses) > 0 && !slices.ContainsFunc(a.Causes, isNew)
}

// missesAnother reports whether two refusals of a name that the object does not define, such as a mount's volume,
// are about different names. A cause leaves the value out, so they read alike. Other values are not compared: where
// the sandbox refuses both, it may be stricter than the cluster.
func missesAnother(o *syncObject, old, cause verdict.Cause) bool {
	paths, err := field.ParseAll(old.Field, cause.Field)
	if err != nil || !manifest.BuiltIn(o.ID.Group) || !strings.HasPrefix(cause.Message, "not found") {
		return false
	}
	before, after := paths[0].Find(o.base.Object), paths[1].Find(o.head.Object)
	return len(before) > 0 && len(after) > 0 && !reflect.DeepEqual(before, after)
}

// caveats returns the notes that say what a verdict rests on.
func (d decider) caveats(o *syncObject, v verdict.Verdict, a answer) []verdict.Note {
	if v.Action == verdict.Unchanged {
		if !a.fromBase && o.hidesVariables() {
			return []verdict.Note{unverified("Its fields that hold a variable are not compared with the cluster: " + o.unknowns.reason() + ".")}
		}
		return nil
	}
	notes := slices.Concat(a.caveats, o.methodNotes(v, a))
	if a.schema == noSchema && v.Accepted() {
		notes = append(notes, finding.SchemaUnchecked.Note(o.ID.GroupKind.String(), ""))
	}
	if v.Action == verdict.Rename && o.Keep != "" {
		notes = append(notes, staysLive("The old one stays in the cluster", o.Keep))
	}
	if v.Action == verdict.Create && a.fromBase && d.BaseUnknown != "" {
		notes = append(notes, unverified("It may exist already: "+d.BaseUnknown+"."))
	}
	clusterAccepted := a.Accepted() && !a.fromBase && a.Err == nil
	if clusterAccepted && d.rules.mayApplyTo(o) {
		notes = append(notes, unverified(
			"It was checked against the cluster's admission policies as they are before this change. Sandbox mode uses the new ones."))
	}
	if o.Head != nil && len(o.unknowns.variables()) > 0 && !v.Has(finding.Unverified.Code) {
		notes = append(notes, unverified("It was checked as written: "+o.unknowns.reason()+"."))
	}
	return notes
}
