package argocd

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/gitops"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

const (
	inClusterName   = "in-cluster"
	inClusterServer = "https://kubernetes.default.svc"
	secretTypeLabel = "argocd.argoproj.io/secret-type"
)

// A cluster is one that is registered with Argo CD. It never holds the credentials in its Secret.
type cluster struct {
	// Name and Server are empty where they are encrypted, or come from a secret store.
	Name, Server, Project string
	Labels, Annotations   map[string]string
	// registration is its Secret, or the object that makes it. It is nil for a cluster of the configuration.
	registration *manifest.ID
}

func (c cluster) readable() bool { return c.Name != "" && c.Server != "" }

func trimServer(url string) string { return strings.TrimRight(url, "/") }

func isInCluster(server string) bool { return strings.HasPrefix(server, inClusterServer) }

// secretTemplates are the kinds from which a controller makes a Secret, with the path of its template.
var secretTemplates = []struct {
	kind schema.GroupKind
	path []string
}{
	{schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"}, []string{"spec", "target", "template"}},
	{schema.GroupKind{Group: "bitnami.com", Kind: "SealedSecret"}, []string{"spec", "template"}},
}

// readClusters returns those in the repository and in the configuration, in the order of their names.
// The repository comes first, so that an edit of a Secret counts. namespace is Argo CD's, or "" for any.
func readClusters(ctx context.Context, env gitops.Environment, namespace string) []cluster {
	var clusters []cluster
	add := func(m *manifest.Manifest, fields map[string]any, value func(key string) string) {
		if found := newCluster(fields, value); found.Labels[secretTypeLabel] == "cluster" {
			found.registration = new(m.ID())
			clusters = append(clusters, found)
		}
	}
	list := func(kind schema.GroupKind) []*manifest.Manifest {
		return slices.DeleteFunc(slices.Clone(env.List(ctx, kind, secretTypeLabel)), func(m *manifest.Manifest) bool {
			return namespace != "" && m.GetNamespace() != "" && m.GetNamespace() != namespace
		})
	}
	for _, m := range list(manifest.Secret) {
		add(m, m.Object.Object, func(key string) string { return secretValue(m, key) })
	}
	for _, maker := range secretTemplates {
		for _, m := range list(maker.kind) {
			template := manifest.Map(m.Object.Object, maker.path...)
			value := func(key string) string { return manifest.String(template, "data", key) }
			if manifest.Field(template, "metadata") == nil {
				// Without metadata in its template, the Secret gets that of its maker.
				add(m, m.Object.Object, value)
			} else {
				add(m, template, value)
			}
		}
	}
	configured := env.Clusters()
	if len(configured) > 0 {
		// The configuration stands in for the Secrets that cannot be read.
		clusters = slices.DeleteFunc(clusters, func(c cluster) bool { return !c.readable() })
	}
	for _, listed := range configured {
		if listed.Namespace != "" && namespace != "" && listed.Namespace != namespace {
			continue
		}
		labels := map[string]string{secretTypeLabel: "cluster"}
		maps.Copy(labels, listed.Labels)
		server := cmp.Or(trimServer(listed.Server), "https://"+normalize(listed.Name)+".invalid")
		if listed.Name == inClusterName && listed.Server == "" {
			server = inClusterServer
		}
		clusters = append(clusters, cluster{Name: listed.Name, Server: server, Labels: labels, Annotations: listed.Annotations})
	}
	slices.SortStableFunc(clusters, func(a, b cluster) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(clusters, func(a, b cluster) bool { return a.Name != "" && a.Name == b.Name })
}

func newCluster(fields map[string]any, value func(key string) string) cluster {
	plain := func(key string) string {
		text := value(key)
		if secret.Encrypted(text) || strings.Contains(text, "{{") || strings.Contains(text, "${") {
			return ""
		}
		return text
	}
	annotations := stringMap(fields, "metadata", "annotations")
	// It repeats the whole Secret.
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return cluster{
		Name:        plain("name"),
		Server:      trimServer(plain("server")),
		Project:     plain("project"),
		Labels:      stringMap(fields, "metadata", "labels"),
		Annotations: annotations,
	}
}
