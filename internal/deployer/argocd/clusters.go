package argocd

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

const (
	inClusterName   = "in-cluster"
	inClusterServer = "https://kubernetes.default.svc"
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

// readClusters returns those in the repository and in the configuration, in the order of their names.
// The repository comes first, so that an edit of a Secret counts. namespace is Argo CD's, or "" for any.
func readClusters(ctx context.Context, env deployer.Environment, namespace string) []cluster {
	var clusters []cluster
	for _, registered := range readRegistrations(ctx, env, namespace, "cluster") {
		clusters = append(clusters, newCluster(registered))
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

func newCluster(registered registration) cluster {
	plain := func(key string) string {
		text, _ := registered.value(key)
		return text
	}
	annotations := registered.metadata("annotations")
	// It repeats the whole Secret.
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return cluster{
		Name:         plain("name"),
		Server:       trimServer(plain("server")),
		Project:      plain("project"),
		Labels:       registered.metadata("labels"),
		registration: new(registered.ID()),
		Annotations:  annotations,
	}
}
