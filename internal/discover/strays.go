package discover

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/tree"
)

// MayAffect reports whether the change could affect any root, or has strays. It needs no build.
func (c *Change) MayAffect() bool {
	if len(c.changed) == 0 {
		return false
	}
	for _, r := range []*revision{c.head, c.base} {
		for name := range c.changed {
			if kustomize.IsFile(name) || isYAML(name) && r.notice(name).isManifest || r.feedsTemplate(name) {
				return true
			}
		}
		if slices.ContainsFunc(r.folders(), func(dir string) bool { return c.touchesAny(r.directReach(dir)) }) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Concat(c.base.written(), c.head.written()), func(w written) bool { return c.differs(*w.Root, *w.Root) })
}

// Strays are the changed files that could be deployed, and that no target reads.
type Strays struct {
	Manifests []string
	// Templates are parts of Helm charts, their values, and Jsonnet.
	Templates []string
	// Broken holds the deployer objects that no longer parse.
	Broken map[string]*manifest.SyntaxError
}

// Strays returns what the targets leave unread.
func (c *Change) Strays(targets []Target) Strays {
	unread := maps.Clone(c.changed)
	for _, t := range targets {
		for side, root := range map[*revision]*Root{c.base: t.Base, c.head: t.Head} {
			if root != nil && t.Affected && len(unread) > 0 {
				reads := side.reach(*root)
				maps.DeleteFunc(unread, func(name string, _ bool) bool {
					return reads.files[name] || slices.ContainsFunc(kustomize.Parents(name), func(dir string) bool { return reads.trees[dir] })
				})
			}
		}
	}
	strays := Strays{Broken: map[string]*manifest.SyntaxError{}}
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		switch fault := c.head.scan().broken[name]; {
		case c.head.feedsTemplate(name) || c.base.feedsTemplate(name):
			strays.Templates = append(strays.Templates, name)
		case fault != nil:
			strays.Broken[name] = fault
		case c.head.isPlainManifest(name) || c.base.isPlainManifest(name):
			strays.Manifests = append(strays.Manifests, name)
		}
	}
	return strays
}

// isPlainManifest is false for a deployer object, which shows in what it deploys.
func (r *revision) isPlainManifest(name string) bool {
	return isYAML(name) && !kustomize.IsFile(name) && r.notice(name).isManifest &&
		len(r.notice(name).objects) == 0 && len(r.objectsMentioning(name, "kind")) > 0
}

var chartPart = regexp.MustCompile(`^(Chart\.(yaml|lock)|values[^/]*\.ya?ml|(templates|charts|crds)/.*)$`)

// feedsTemplate reports whether a file goes into a Helm chart, or into an Application's Jsonnet.
func (r *revision) feedsTemplate(name string) bool {
	for _, dir := range kustomize.Parents(name) {
		if r.isChart(dir) && chartPart.MatchString(strings.TrimPrefix(name, dir+"/")) {
			return true
		}
	}
	isJsonnet := path.Ext(name) == ".jsonnet" || path.Ext(name) == ".libsonnet"
	return (isJsonnet || isYAML(name)) && slices.ContainsFunc(r.scan().deployers, func(d declaration) bool {
		source := manifest.Map(d.manifest.Object, "spec", "source")
		dir := manifest.String(source, "path")
		feeds := isJsonnet && dir != "" && tree.Within(name, path.Clean(dir))
		manifest.EachString(manifest.Field(source, "helm", "valueFiles"), func(values string) {
			// "$name/" is the top of another of the Application's sources.
			if ref, fromTop, _ := strings.Cut(values, "/"); strings.HasPrefix(ref, "$") || ref == "" {
				feeds = feeds || path.Clean(fromTop) == name
			} else {
				feeds = feeds || dir != "" && path.Join(dir, values) == name
			}
		})
		return feeds
	})
}

func (r *revision) isChart(dir string) bool {
	_, _, err := tree.Resolve(r.fsys, path.Join(dir, "Chart.yaml"), nil)
	return err == nil
}
