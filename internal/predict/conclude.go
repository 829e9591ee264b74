package predict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// conclude returns the last word on an object, or false if there is nothing to say.
func (j *job) conclude(o *object, found *findings, rules editedRules) (Verdict, bool) {
	a, judged := found.answers[o]
	pods, tried := found.pods[o]
	unread := found.unread[o]
	v := Verdict{Pair: o.Pair, mayNotGet: a.mayNotGet}
	switch {
	case o.settled != nil:
		v.Verdict = *o.settled
	case judged:
		v.Verdict = weigh(o, a, rules)
		v.Verdict = v.With(j.qualify(o, v.Verdict, a, rules)...)
	case tried || unread != "" && o.open:
		v.Verdict = o.untouched()
	default:
		return v, false
	}
	v.Verdict = o.withRelease(v.Verdict, a.seeded)
	if v.Action == verdict.Delete && j.isRetained(o) {
		v.Notes = slices.DeleteFunc(slices.Clone(v.Notes), func(n verdict.Note) bool { return n.Code == finding.DataLoss.Code })
	}
	if judged && !a.seeded {
		v.Hidden = o.unknownFields()
	}
	// What a new CRD does to an object is this change's doing, though the manifest is the same.
	v.Drifts = v.Drifts && !j.redefines(o.ID.GroupKind)
	if tried && v.Action != verdict.Rejected {
		v.Verdict = v.With(pods)
	}
	switch {
	case unread == "" || !o.open:
	case o.Base == nil:
		v.Verdict = v.With(unverified("It is taken to be new, and is not compared with the cluster: " + unread + "."))
	default:
		v.Verdict = v.With(unverified("It is compared with the base revision, not the cluster: " + unread + "."))
	}
	return v, true
}

// isRetained reports whether an object is a volume whose manifest has its data kept, or a claim that names one.
func (j *job) isRetained(o *object) bool {
	if o.ID.GroupKind == manifest.Claim {
		o = j.byID[manifest.ID{GroupKind: manifest.Volume, Name: manifest.String(o.base.Object, "spec", "volumeName")}]
	}
	return o != nil && manifest.IsRetainedVolume(o.base)
}

// weigh returns the server's verdict if it stands, and otherwise the one that takes its place.
func weigh(o *object, a answer, rules editedRules) verdict.Verdict {
	rejected := a.Action == verdict.Rejected && o.Head != nil
	switch {
	case o.createOnly(a) != "" && (a.Action == verdict.Update || a.Action == verdict.Recreate || rejected && cmp.Or(a.Before, o.base) != nil):
		if !o.edited {
			return o.untouched()
		}
		return o.untouched().With(staysLive("The cluster keeps what it has", o.createOnly(a)))
	case !o.edited && (rejected && refusedBefore(o, a) || !rejected && a.baseMissing):
		return o.untouched()
	case rejected:
		if why, detail := doubt(o, a, rules); why != "" {
			return o.implied(why, detail)
		}
	case a.baseMissing && a.Action != verdict.Rejected && !a.Has(finding.Unverified.Code) && !o.Policy.Apply.Hook:
		why := "it is not served"
		if len(a.baseCauses) > 0 {
			why = a.baseCauses[0].String()
		}
		if o.Head == nil {
			return o.implied("The sandbox could not hold it, so its delete was not tried: ", cmp.Or(o.opaque(), why))
		}
		warnings := slices.DeleteFunc(slices.Clone(a.Notes), func(n verdict.Note) bool { return n.Code != finding.ServerWarning.Code })
		const text = "The sandbox refuses it in the base, so the step from there was not checked: "
		return o.implied(text, cmp.Or(o.opaque(), why)).With(warnings...)
	}
	return a.Verdict
}

// doubt says why a refusal may not be the cluster's, or not the change's doing. It returns "" for one that stands.
func doubt(o *object, a answer, rules editedRules) (why, detail string) {
	first := a.Causes[0].String()
	gap := slices.IndexFunc(a.Causes, func(cause verdict.Cause) bool { return cause.Type == verdict.Unequipped })
	byEditedRule := slices.IndexFunc(a.Causes, rules.refuse)
	switch {
	case a.sandboxed && gap >= 0:
		return "The sandbox lacks something that your cluster may have: ", a.Causes[gap].String()
	case o.assumed() != "":
		return "The server refuses it, which proves nothing, since " + o.assumed() + ": ", first
	case o.opaque() != "" && slices.ContainsFunc(a.Causes, o.mayBePlaceholder):
		return "The server could not judge it: " + o.opaque() + ".", ""
	case refusedBefore(o, a):
		return "The sandbox refuses it in the base too, so this change is not the cause: ", a.baseCauses[0].String()
	case a.seeded && o.Policy.Apply.Partial && a.Before == nil:
		return "It may hold only some fields of an object that the cluster has. On its own it is refused: ", first
	case a.schema == fromCatalog:
		return "The catalogue's schema refuses it, and may be out of date: ", first
	case !a.seeded && byEditedRule >= 0:
		return "It is refused by a rule that this change edits, so it may pass afterwards: ", a.Causes[byEditedRule].String()
	}
	return "", ""
}

// refusedBefore reports whether the sandbox has nothing against the head that it does not have against the base.
func refusedBefore(o *object, a answer) bool {
	isNew := func(cause verdict.Cause) bool {
		return !slices.ContainsFunc(a.baseCauses, func(old verdict.Cause) bool {
			old.Message = strings.ReplaceAll(old.Message, o.base.GetName(), o.ID.Name)
			return old.Like(cause)
		})
	}
	return len(a.baseCauses) > 0 && !slices.ContainsFunc(a.Causes, isNew)
}

// qualify returns the notes that say what a weighed verdict rests on.
func (j *job) qualify(o *object, v verdict.Verdict, a answer, rules editedRules) []verdict.Note {
	if v.Action == verdict.Unchanged {
		if !a.seeded && o.hidesVariables() {
			return []verdict.Note{unverified("Its fields that hold a variable are not compared with the cluster: " + o.opaque() + ".")}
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
	if v.Action == verdict.Create && a.seeded && j.BaseUnknown != "" {
		notes = append(notes, unverified("It may exist already: "+j.BaseUnknown+"."))
	}
	if a.Accepted() && !a.seeded && a.Err == nil && rules.mayJudge(o) {
		notes = append(notes, unverified(
			"It was judged by the cluster's admission policies as they are before this change. Sandbox mode judges by the new ones."))
	}
	if o.Head != nil && len(o.variables()) > 0 && !v.Has(finding.Unverified.Code) {
		notes = append(notes, unverified("It was checked as written: "+o.opaque()+"."))
	}
	return notes
}
