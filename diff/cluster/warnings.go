package cluster

import (
	"context"
	"slices"
)

type warningsKey struct{}

// CollectWarnings returns a context under which a guarded client adds the server's warnings to a list.
func CollectWarnings(ctx context.Context, into *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, into)
}

// warningHandler replaces client-go's, which would log warnings unmasked.
type warningHandler struct{}

func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if into, ok := ctx.Value(warningsKey{}).(*[]string); ok && !slices.Contains(*into, text) {
		*into = append(*into, text)
	}
}
