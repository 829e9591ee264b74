package diff

import (
	"cmp"
	"fmt"

	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A verdict is what was found out about a pair. Unlike a Change, it still holds secrets.
type verdict struct {
	// action is never Unchanged: an Update becomes that when nothing is left to show.
	action        Action
	before, after *manifest.Object
	// fromManifests means that before and after are manifests, not the server's objects.
	fromManifests bool
	// live is the stored object, if there is one.
	live *manifest.Object
	// afterBase is what applying the base manifest would give. The way there from before is drift.
	afterBase *manifest.Object
	reasons   []string
	notes     []remark
	// failure says why the verdict is incomplete.
	failure string
}

// A remark is a note whose detail comes from the server and has to be scrubbed.
type remark struct{ code, text, detail string }

func (v *verdict) note(code, format string, args ...any) {
	v.notes = append(v.notes, remark{code: code, text: fmt.Sprintf(format, args...)})
}

// fail records that a part of the verdict could not be checked.
func (v *verdict) fail(part string, err error) {
	v.failure = cluster.Explain(err)
	v.notes = append(v.notes, remark{NoteUnverified, part + " could not be checked: ", v.failure})
}

// implied is the verdict that the manifests suggest.
func implied(p Pair) verdict {
	v := verdict{action: Update, before: p.Base, after: p.Head, fromManifests: true}
	switch {
	case p.Base == nil:
		v.action = Create
	case p.Head == nil:
		v.action = Delete
		v.noteDataLoss(p.Base)
	case p.renames():
		v.action = Rename
	}
	return v
}

func (p Pair) subject() *manifest.Object { return cmp.Or(p.Head, p.Base) }

func (p Pair) renames() bool {
	return p.Base != nil && p.Head != nil && p.Base.GetName() != p.Head.GetName()
}

// prepared returns the pair with its manifests as the deployer would send them.
func (p Pair) prepared() Pair {
	for _, desired := range []**manifest.Object{&p.Base, &p.Head} {
		if *desired != nil && (*desired).Object["sops"] != nil {
			*desired = (*desired).DeepCopy()
			secret.Unwrap((*desired).Object)
		}
	}
	return p
}
