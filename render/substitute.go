package render

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/worker"
)

// Substitute gives manifests that were built without variables, labels and annotations those of a source.
// So one slow build can serve sources that differ only in these.
func (r *Renderer) Substitute(ctx context.Context, manifests []*manifest.Manifest, source deployer.Source) ([]*manifest.Manifest, error) {
	if source.Substitution == nil {
		return withMetadata(manifests, source), nil
	}
	job := substitution{Settings: *source.Substitution}
	var positions []int
	for i, m := range manifests {
		if mayHoldVariable(m.Object.Object) {
			job.Manifests = append(job.Manifests, m)
			positions = append(positions, i)
		}
	}
	result, err := substituteTask.Run(ctx, r.workers, nil, job)
	if err != nil {
		return nil, err
	}
	if result.Err != nil {
		return nil, result.Err
	}
	manifests = slices.Clone(manifests)
	for i, m := range result.Manifests {
		manifests[positions[i]] = m
	}
	return withMetadata(manifests, source), checkAll(result.Manifests)
}

type substitution struct {
	Manifests build.Manifests
	Settings  deployer.Substitution
}

var substituteTask = worker.Define("substitute", func(_ *worker.Parent, job substitution) (result filesResult) {
	result.Manifests, _, result.Err = substitute(job.Manifests, job.Settings)
	return result
})

func init() { substituteTask.Register() }

// substitute fills in variables, and returns the names of those that became empty.
func substitute(manifests []*manifest.Manifest, settings deployer.Substitution) (done []*manifest.Manifest, undefined []string, failure *Error) {
	if len(settings.Variables)+len(settings.Unknown) == 0 && !settings.More && !settings.Always {
		return manifests, nil, nil
	}
	takesVariables := func(m *manifest.Manifest) bool {
		isOffIn := func(field string) bool {
			return manifest.String(m.Object.Object, "metadata", field, settings.Disable) == "disabled"
		}
		return settings.Disable == "" || !isOffIn("labels") && !isOffIn("annotations")
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Variables)) {
		if !manifest.VariableName.MatchString(name) && !settings.Guessed && slices.ContainsFunc(manifests, takesVariables) {
			const format = "no variable is substituted, since %q is no valid name: it may hold only letters, digits and _"
			return nil, nil, &Error{Message: fmt.Sprintf(format, name)}
		}
	}
	for _, m := range manifests {
		if !mayHoldVariable(m.Object.Object) || !takesVariables(m) {
			done = append(done, m)
			continue
		}
		filled, empty, err := fill(m, settings)
		switch {
		case settings.Guessed && (err != nil || len(settings.Variables) == 0):
			// It is only a guess that anything substitutes here, so its variables are marked and nothing more.
			filled.Object = m.Object
		case err != nil:
			message := fmt.Sprintf("%s: its variables cannot be substituted: an expression or its result is not valid", m.ID())
			return nil, nil, &Error{File: m.Origin.File, Line: m.Origin.Line, Message: message}
		case len(empty) > 0 && m.GetKind() == manifest.Secret.Kind:
			// What looks like a variable's name may be part of a value.
			undefined = append(undefined, "one in "+m.ID().String())
		default:
			undefined = append(undefined, empty...)
		}
		done = append(done, filled)
	}
	slices.Sort(undefined)
	return done, slices.Compact(undefined), nil
}

func mayHoldVariable(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "$")
	case []any:
		return slices.ContainsFunc(value, mayHoldVariable)
	case map[string]any:
		for key, item := range value {
			if strings.Contains(key, "$") || mayHoldVariable(item) {
				return true
			}
		}
	}
	return false
}
