package deployer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
)

// An IgnoreRule selects fields in which the deployer overlooks differences.
type IgnoreRule struct {
	Group, Kind, Name, Namespace string
	Fields, Managers             []string
}

// A Treatment is what the deployer does with one object.
type Treatment struct {
	// Strategy is empty as far as it is unknown.
	Strategy apply.Strategy
	Force    bool
	// Skip says why the object is never applied, and Keep why it is never deleted.
	Skip, Keep string
	// CreateOnly means that an object that exists is left alone.
	CreateOnly bool
	// Hook means that the object is created anew on each sync.
	Hook                   bool
	Ignore, IgnoreManagers []string
}

// Treat returns what happens to an object. Annotations for a deployer count even when it is unknown
// which one deploys: they would not be there otherwise.
func (s Sync) Treat(o *manifest.Object) Treatment {
	t := Treatment{Force: s.Force}
	if s.NoPrune {
		t.Keep = string(s.Tool) + " is not set to prune"
	}
	if s.Tool != ArgoCD {
		s.treatAsFlux(o, &t)
	}
	if s.Tool != Flux {
		s.treatAsArgo(o, &t)
	}
	id := manifest.IDOf(o)
	for _, rule := range s.Ignore {
		matches := func(pattern, text string) bool { return pattern == "" || fieldpath.Glob(pattern, text) }
		if fieldpath.Glob(rule.Group, id.Group) && matches(rule.Kind, id.Kind) && matches(rule.Name, id.Name) && matches(rule.Namespace, id.Namespace) {
			t.Ignore, t.IgnoreManagers = append(t.Ignore, rule.Fields...), append(t.IgnoreManagers, rule.Managers...)
		}
	}
	return t
}

// FluxSays reports whether an object has one of Flux's settings, as a label or an annotation.
func FluxSays(o *manifest.Object, setting, value string) bool {
	return slices.ContainsFunc([]string{"labels", "annotations"}, func(place string) bool {
		return strings.EqualFold(manifest.String(o.Object, "metadata", place, fluxKind.Group+"/"+setting), value)
	})
}

func (s Sync) treatAsFlux(o *manifest.Object, t *Treatment) {
	if s.Tool == Flux {
		t.Strategy = apply.Strategy{Method: apply.ServerSide, Manager: apply.Flux}
	}
	t.Force = t.Force || FluxSays(o, "force", "enabled")
	t.CreateOnly = FluxSays(o, "ssa", "IfNotPresent")
	if FluxSays(o, "reconcile", "disabled") || FluxSays(o, "ssa", "Ignore") {
		t.Skip = "Flux is told to skip it"
	}
	if FluxSays(o, "prune", "disabled") {
		t.Keep = "Flux is told not to prune it"
	}
}

func (s Sync) treatAsArgo(o *manifest.Object, t *Treatment) {
	annotation := func(name string) []string {
		return strings.FieldsFunc(manifest.String(o.Object, "metadata", "annotations", name), func(r rune) bool { return r == ',' || r == ' ' })
	}
	options, hooks := annotation("argocd.argoproj.io/sync-options"), annotation("argocd.argoproj.io/hook")
	if s.Tool == ArgoCD {
		if len(hooks) == 0 {
			hooks = slices.DeleteFunc(annotation("helm.sh/hook"), func(hook string) bool { return hook == "crd-install" })
		}
		t.Strategy = apply.Strategy{Method: apply.ClientSide, Manager: apply.ArgoCD}
		switch {
		case s.Replace || slices.Contains(options, "Replace=true"):
			t.Strategy.Method = apply.Replace
		case slices.Contains(options, "ServerSideApply=true"), s.ServerSide && !slices.Contains(options, "ServerSideApply=false"):
			t.Strategy.Method = apply.ServerSide
		}
	}
	t.Force = t.Force || slices.Contains(options, "Force=true")
	if s.Deleted && slices.Contains(options, "Delete=false") {
		t.Keep = "Argo CD is told not to delete it"
	} else if !s.Deleted && slices.Contains(options, "Prune=false") {
		t.Keep = "Argo CD is told not to prune it"
	}
	if slices.Contains(hooks, "Skip") {
		t.Skip = "Argo CD is told to skip it"
	} else if len(hooks) > 0 {
		t.Hook, t.Force, t.Keep = true, true, cmp.Or(t.Keep, "Argo CD does not prune hooks")
	}
}
