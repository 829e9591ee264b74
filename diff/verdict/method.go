package verdict

import (
	"context"
	"slices"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/finding"
)

// orClientSide follows a refused server-side apply with a client-side one, where the deployer may use either.
// If that passes, it takes the place of the first, and a note says when the sync fails.
func (a attempt) orClientSide(ctx context.Context) (attempt, []Note) {
	// A real cluster's object shows how it is applied.
	isShown := a.stored != nil && !a.Seeded
	if a.ServerSideOnlyIf == "" || isShown || a.applier.Method != apply.ServerSide || !isRefusal(a.err) {
		return a, nil
	}
	other := a.judge
	other.Applier.Method = apply.ClientSide
	clientSide := other.prepare(a.Head, a.stored).run(ctx)
	if clientSide.err != nil {
		return a, nil
	}
	text := "It passes client-side, and fails if " + a.ServerSideOnlyIf + ": "
	return clientSide, []Note{finding.ServerWarning.Note("", text).Quoting(causesOf(a.err)[0].String())}
}

// refusesNull reports whether a server-side apply is refused for a null in the manifest. A patch or a create
// drops that null, so their success would wrongly blame the stored object.
func (a attempt) refusesNull(ctx context.Context, causes []Cause) bool {
	if a.applier.Method != apply.ServerSide || !holdsNull(a.desired.Object) {
		return false
	}
	fresh := withoutOwnClaims(a.desired, a.stored)
	fresh.SetName(placeholderName(fresh.GetName()))
	_, err := a.applier.Send(ctx, a.client, fresh, nil, apply.DryRun)
	return isRefusal(err) && slices.ContainsFunc(causesOf(err), func(cause Cause) bool { return slices.ContainsFunc(causes, cause.Like) })
}

func holdsNull(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsNull)
	case map[string]any:
		for _, item := range value {
			if holdsNull(item) {
				return true
			}
		}
	}
	return value == nil
}
