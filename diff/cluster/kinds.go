package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A Kind is how a server serves one kind of object.
type Kind struct {
	Resource   string
	Namespaced bool
	Versions   []string
}

// Kinds is what a server serves.
type Kinds struct {
	served map[schema.GroupKind]Kind
	// broken holds the groups that could not be listed, such as a failing aggregated API.
	broken map[string]bool
}

// Discover asks a server for its kinds and for its version, such as 1.34.
func Discover(ctx context.Context, config *rest.Config) (Kinds, string, error) {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Kinds{}, "", err
	}
	version := make(chan string, 1)
	go func() { version <- minorVersion(ctx, client) }()

	kinds := Kinds{served: map[schema.GroupKind]Kind{}, broken: map[string]bool{}}
	_, lists, err := client.ServerGroupsAndResourcesWithContext(ctx)
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for groupVersion := range partial.Groups {
			kinds.broken[groupVersion.Group] = true
		}
	} else if err != nil {
		return Kinds{}, "", fmt.Errorf("cannot use the cluster at %s: %s", Host(config), Explain(err))
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if gvk := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind); !strings.Contains(resource.Name, "/") {
				known := kinds.served[gvk.GroupKind()]
				kinds.served[gvk.GroupKind()] = Kind{resource.Name, resource.Namespaced, append(known.Versions, gvk.Version)}
			}
		}
	}
	if len(kinds.served) == 0 {
		return Kinds{}, "", fmt.Errorf("cannot use the cluster at %s: it lists no Kubernetes API", Host(config))
	}
	return kinds, <-version, nil
}

func minorVersion(ctx context.Context, client *discovery.DiscoveryClient) string {
	info, err := client.ServerVersionWithContext(ctx)
	switch {
	case err != nil || info.Major == "" && info.EmulationMajor == "":
		return ""
	case info.EmulationMajor != "":
		return info.EmulationMajor + "." + info.EmulationMinor
	}
	return info.Major + "." + strings.TrimSuffix(info.Minor, "+")
}

// Lookup returns how a kind is served.
func (k Kinds) Lookup(kind schema.GroupKind) (Kind, bool) {
	served, found := k.served[kind]
	return served, found
}

// Resource returns where to send an object, if its kind is served in its version.
func (k Kinds) Resource(gvk schema.GroupVersionKind) (schema.GroupVersionResource, bool) {
	served := k.served[gvk.GroupKind()]
	return gvk.GroupVersion().WithResource(served.Resource), slices.Contains(served.Versions, gvk.Version)
}

// Preferred returns the resource of a kind in the first version that is served.
func (k Kinds) Preferred(kind schema.GroupKind) (schema.GroupVersionResource, bool) {
	if versions := k.served[kind].Versions; len(versions) > 0 {
		return k.Resource(kind.WithVersion(versions[0]))
	}
	return schema.GroupVersionResource{}, false
}

// APIVersions returns each "group/version" and "group/version/Kind" that is served, as Helm's capabilities list them.
func (k Kinds) APIVersions() []string {
	var names []string
	for kind, served := range k.served {
		for _, version := range served.Versions {
			groupVersion := kind.WithVersion(version).GroupVersion().String()
			names = append(names, groupVersion, groupVersion+"/"+kind.Kind)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Broken reports whether the server failed to list the kinds of a group.
func (k Kinds) Broken(group string) bool { return k.broken[group] }

// With returns the kinds as they are once some CRDs are installed.
func (k Kinds) With(crds ...*manifest.Object) Kinds {
	served := map[schema.GroupKind]Kind{}
	maps.Copy(served, k.served)
	k.served = served
	for _, crd := range crds {
		if kind := manifest.Defined(crd); !manifest.BuiltIn(kind.Group) {
			k.served[kind] = Kind{
				Resource:   manifest.String(crd.Object, "spec", "names", "plural"),
				Namespaced: manifest.DefinesNamespaced(crd),
				Versions:   manifest.ServedVersions(crd),
			}
		}
	}
	return k
}
