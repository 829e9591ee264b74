package input

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/plan"
)

// A Choice is how a target came to be in a run.
type Choice struct {
	// Discovered means that nobody named it. It is then one of Roots in the repository.
	Discovered bool
	Roots      int
	// Unselected means that it was only built for the other targets' sake.
	Unselected bool
}

func (o Options) defaultMode() string {
	switch {
	case o.Mode != "":
		return o.Mode
	case o.Kubeconfig.IsSet() || o.Context != "" || o.likeKubectl():
		return diff.ModeLive
	}
	return diff.ModeSandbox
}

// InSandbox reports whether targets are checked in the sandbox, unless the configuration says otherwise.
func (c Change) InSandbox() bool { return c.options.defaultMode() == diff.ModeSandbox }

// Settings says how the target at a path is checked. A flag overrides the configuration.
func (c Change) Settings(path string, choice Choice) plan.Settings {
	o, configured := c.options, c.Config.For(path)
	if configured.Mode == "" && configured.Context != "" {
		configured.Mode = diff.ModeLive
	}
	settings := plan.Settings{
		Mode:          cmp.Or(o.Mode, configured.Mode, o.defaultMode()),
		Context:       cmp.Or(o.Context, configured.Context),
		KubeVersion:   cmp.Or(o.KubeVersion, configured.KubeVersion),
		Namespaces:    configured.Namespaces,
		SchemaCatalog: cmp.Or(o.SchemaCatalog, c.Config.SchemaCatalog),
	}
	if choice.Discovered {
		// --context is for the roots that have none, or one run could send them all to one cluster.
		settings.Context = cmp.Or(configured.Context, o.Context)
	}
	assigned := configured.Mode != "" && configured.Mode != diff.ModeSandbox
	switch {
	case choice.Unselected && !assigned || settings.Mode == diff.ModeSandbox:
		settings.Mode = diff.ModeSandbox
	case o.Fork && !c.Config.Forks.Cluster:
		settings.Forbidden = errors.New(
			"a pull request from a fork may not use a cluster, unless forks.cluster in the base's " + config.FileName + " allows it")
	case c.configBroken:
		settings.Forbidden = errors.New("no cluster is used while the base's " + config.FileName + " is not valid, as it may confine this target")
	case choice.Discovered && !assigned && choice.Roots > 1:
		settings.Forbidden = fmt.Errorf("this is one of %d roots, and nothing says that it belongs to this cluster: "+
			"name it as a PATH, or give it a context under targets in %s", choice.Roots, config.FileName)
	}
	return settings
}

// Overrides returns what the flags and the configuration say about the objects of the target at a path.
func (c Change) Overrides(path string) plan.Overrides {
	o, configured := c.options, c.Config.For(path)
	// Open has refused a selector that does not parse.
	selector, _ := labels.Parse(o.Selector)
	overrides := plan.Overrides{
		Namespace:         o.Namespace,
		AssignedContext:   configured.Context,
		Strategy:          apply.Strategy{Manager: cmp.Or(o.FieldManager, configured.FieldManager)},
		Force:             o.Force || configured.Force != nil && *configured.Force,
		CreatesClientSide: o.likeKubectl() && !o.ServerSide,
		Selector:          selector,
	}
	if o.ServerSide {
		overrides.Strategy.Method = apply.ServerSide
	}
	return overrides
}
