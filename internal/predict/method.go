package predict

import (
	"github.com/org/diffbot/diff/verdict"
)

// serverSideOnlyIf returns the condition under which an object is applied server-side, or "" if its method is certain.
func (o *syncObject) serverSideOnlyIf() string {
	if o.Upgraded {
		return o.Policy.Apply.ServerSideOnlyIf.Upgrade
	}
	return o.Policy.Apply.ServerSideOnlyIf.Install
}

// createOnly says why the deployer leaves a stored object alone, or returns "". That can depend on a method
// which only a real cluster's object shows.
func (o *syncObject) createOnly(a answer) string {
	if o.Policy.Apply.CreateOnly == "" && !a.fromBase && applierOf(o.Policy).OnlyUpdated(a.Before) {
		return o.Policy.Apply.CreateOnlyClientSide
	}
	return o.Policy.Apply.CreateOnly
}

// methodNotes returns the caveat on the sandbox's update of an object that a client-side sync would leave alone.
func (o *syncObject) methodNotes(v verdict.Verdict, a answer) []verdict.Note {
	if !a.fromBase || v.Action != verdict.Update || o.Policy.Apply.CreateOnlyClientSide == "" {
		return nil
	}
	return []verdict.Note{unverified("It is updated only if " + o.Policy.Apply.ServerSideOnlyIf.Upgrade + ".")}
}
