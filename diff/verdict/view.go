package verdict

import (
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A View says how much of a verdict a report shows. It has no say in the verdict.
type View struct {
	// Ignore selects fields to leave out, and IgnoreManagers the managers of more.
	Ignore         []field.Path
	IgnoreManagers []string
	// Mask selects fields to hide. Secrets are the values to hide wherever they are.
	Mask    []field.Path
	Secrets *secret.Set
	// FullRecreate shows a recreate as the whole object deleted and created.
	FullRecreate bool
}

// Learn adds the secret values of an object's versions to the view's secrets. Any of them may be nil.
func (v View) Learn(versions ...*manifest.Object) {
	for _, o := range versions {
		if o != nil {
			v.Secrets.Learn(o.Object, v.Mask)
		}
	}
}
