package argocd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

const defaultProject = "default"

// A project holds the restrictions of an AppProject. A nil one is unknown, and permits everything.
type project struct {
	Name             string        `json:"name"`
	Repositories     []string      `json:"sourceRepos"`
	Destinations     []destination `json:"destinations"`
	ClusterAllowed   []kindPattern `json:"clusterResourceWhitelist"`
	ClusterDenied    []kindPattern `json:"clusterResourceBlacklist"`
	NamespaceAllowed []kindPattern `json:"namespaceResourceWhitelist"`
	NamespaceDenied  []kindPattern `json:"namespaceResourceBlacklist"`
	OnlyScoped       bool          `json:"permitOnlyProjectScopedClusters"`
	// Foreign are the servers that OnlyScoped rules out, as their Secrets show that they are not the project's.
	Foreign []string `json:"foreign"`
}

type kindPattern struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// readProject returns nil unless the repository shows exactly what the project permits.
func readProject(ctx context.Context, env deployer.Environment, name, namespace string, settings settings) *project {
	// A global project adds its own permissions to others.
	if settings.data["globalProjects"] != "" {
		return nil
	}
	found := findNear(ctx, env, manifest.ID{GroupKind: projectKind, Namespace: namespace, Name: name})
	if found == nil || len(found.Variables) > 0 || found.Assumed != "" {
		return nil
	}
	spec := map[string]any{}
	if name == defaultProject {
		spec = builtInProject()
	}
	maps.Copy(spec, manifest.Map(found.Object.Object, "spec"))
	restrictions, err := decode[project](spec, "spec")
	if err != nil {
		return nil
	}
	restrictions.Name = name
	restrictions.addScoped(ctx, env, found.GetNamespace())
	return &restrictions
}

// builtInProject is the spec with which Argo CD creates the default project. An apply keeps the lists that it leaves out.
func builtInProject() map[string]any {
	return map[string]any{
		"sourceRepos":              []string{"*"},
		"destinations":             []destination{{Server: "*", Namespace: "*"}},
		"clusterResourceWhitelist": []kindPattern{{Group: "*", Kind: "*"}},
	}
}

// addScoped adds the repositories and the clusters whose Secrets name the project.
func (p *project) addScoped(ctx context.Context, env deployer.Environment, namespace string) {
	for _, repository := range readRegistrations(ctx, env, namespace, "repository") {
		if repository.mayBelongTo(p.Name) && !slices.Contains(p.Repositories, "*") {
			p.Repositories = append(p.Repositories, repository.pattern("url"))
		}
	}
	for _, registered := range readRegistrations(ctx, env, namespace, "cluster") {
		if registered.mayBelongTo(p.Name) {
			for name := range strings.SplitSeq(cmp.Or(registered.pattern("namespaces"), "*"), ",") {
				p.Destinations = append(p.Destinations, destination{Server: trimServer(registered.pattern("server")), Namespace: strings.TrimSpace(name)})
			}
		} else if server, _ := registered.value("server"); p.OnlyScoped && server != "" {
			p.Foreign = append(p.Foreign, trimServer(server))
		}
	}
}

// matches reports whether a text matches one of Argo CD's globs. One that is invalid matches nothing.
func matches(pattern, text string, separators ...rune) bool {
	if pattern == "*" {
		return true
	}
	if !strings.ContainsAny(pattern, wildcards) {
		return pattern == text
	}
	compiled, err := glob.Compile(pattern, separators...)
	return err == nil && compiled.Match(text)
}

func denies(pattern string) bool { return strings.HasPrefix(pattern, "!") }

// passes is matches for a pattern that a leading ! may turn round.
func passes(pattern, text string, separators ...rune) bool {
	if denies(pattern) {
		return !matches(pattern[1:], text, separators...)
	}
	return matches(pattern, text, separators...)
}

func (p *project) permitsRepository(url string) bool {
	if p == nil {
		return true
	}
	permitted := false
	for _, pattern := range p.Repositories {
		switch {
		case passes(normalizeURL(pattern), normalizeURL(url), '/'):
			permitted = true
		case denies(pattern):
			return false
		}
	}
	return permitted
}

// normalizeURL gives the spellings of a repository, or of a pattern for some, one form.
func normalizeURL(url string) string {
	url = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(url)), ".git")
	if strings.Contains(url, "@") && !strings.Contains(url, "://") {
		return strings.Replace(url, ":", "/", 1)
	}
	return strings.Replace(url, "ssh://", "", 1)
}

// permitsDestination gives a server or name that is unknown the benefit of the doubt.
func (p *project) permitsDestination(to destination) bool {
	mayPass := func(pattern, text string) bool { return pattern != "" && (text == "" || passes(pattern, text)) }
	permitted := false
	for _, rule := range p.Destinations {
		name := mayPass(rule.Name, to.Name)
		server := mayPass(rule.Server, to.Server)
		namespace := passes(rule.Namespace, to.Namespace)
		sureOfServer := server && (to.Server != "" || rule.Server == "*")
		switch {
		case (name || server) && namespace:
			permitted = true
		case denies(rule.Name) && !name,
			denies(rule.Server) && !server && namespace,
			denies(rule.Namespace) && !namespace && sureOfServer:
			return false
		}
	}
	return permitted && !slices.Contains(p.Foreign, to.Server)
}

func (p *project) checkDestination(to destination) error {
	if p == nil || p.permitsDestination(to) {
		return nil
	}
	return fmt.Errorf("the project %s does not permit its destination, %s", p.Name, to)
}

// refusal says why the project refuses an object, or returns "".
func (p *project) refusal(id manifest.ID, to destination) string {
	if p == nil {
		return ""
	}
	asClusterWide := p.clusterWideRefusal(id)
	asNamespaced := p.namespacedRefusal(id, to)
	switch {
	case manifest.ClusterScoped(id.GroupKind):
		return asClusterWide
	case manifest.BuiltIn(id.Group):
		return asNamespaced
	case id.Namespace == "" && to.Namespace != "":
		return asClusterWide
	case asClusterWide == "":
		// A custom kind has a namespace here when its scope is unknown, so it may be permitted after all.
		return ""
	}
	return asNamespaced
}

func (p *project) clusterWideRefusal(id manifest.ID) string {
	if listed(p.ClusterAllowed, id) && !listed(p.ClusterDenied, id) {
		return ""
	}
	return fmt.Sprintf("the Argo CD project %s does not permit this cluster-wide %s", p.Name, id.Kind)
}

func (p *project) namespacedRefusal(id manifest.ID, to destination) string {
	allowed := p.NamespaceAllowed == nil || listed(p.NamespaceAllowed, id)
	if !allowed || listed(p.NamespaceDenied, id) {
		return fmt.Sprintf("the Argo CD project %s does not permit the kind %s", p.Name, id.Kind)
	}
	to.Namespace = id.Namespace
	if id.Namespace != "" && !p.permitsDestination(to) {
		return fmt.Sprintf("the Argo CD project %s does not permit the namespace %s", p.Name, id.Namespace)
	}
	return ""
}

func listed(patterns []kindPattern, id manifest.ID) bool {
	return slices.ContainsFunc(patterns, func(p kindPattern) bool {
		named := p.Name == "" || matchesPath(p.Name, id.Name)
		return named && matchesPath(p.Group, id.Group) && matchesPath(p.Kind, id.Kind)
	})
}
