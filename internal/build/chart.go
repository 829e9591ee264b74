package build

import (
	"cmp"
	"context"

	"github.com/org/diffbot/internal/fetch"
)

// buildChart reports a chart as unavailable.
func (b *Builder) buildChart(_ context.Context, request Request, _ fetch.Files) (Result, error) {
	return Result{}, &Unavailable{Cause: cmp.Or(request.NoCharts, "charts cannot be rendered here")}
}
