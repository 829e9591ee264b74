package argocd

import (
	"cmp"
	"context"

	"github.com/org/diffbot/internal/source/fetch"
)

// branches returns those of the repository under review that the sources name.
func (r sourceReader) branches(ctx context.Context) []string {
	// readAll reports a field of the wrong type.
	locations, _ := decode[[]location](r.spec.sources(), "source")
	var names []string
	for _, at := range locations {
		if revision := gitRevision(at.Revision); r.locate(ctx, at) == (fetch.Ref{}) {
			names = append(names, cmp.Or(revision.Branch, revision.Name))
		}
	}
	return names
}
