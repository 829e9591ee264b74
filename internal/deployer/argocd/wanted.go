package argocd

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// metadataKey matches a label or an annotation of a cluster, as a field or as the argument of index.
var metadataKey = regexp.MustCompile(`metadata\.(labels|annotations)(?:\.([\w./-]+)| +"([^"]+)")`)

// wantedClusters returns, for each clusters generator, a nameless cluster that it selects and that has what the set reads.
func wantedClusters(spec setSpec, generators []map[string]any) []deployer.Cluster {
	var clusters []deployer.Cluster
	for _, written := range generators {
		if written["clusters"] != nil {
			// The run has reported a generator that does not decode.
			generator, _ := decode[clustersGenerator](written["clusters"], "clusters")
			clusters = append(clusters, wantedCluster(spec, generator.Selector))
		}
		clusters = append(clusters, wantedClusters(spec, nestedGenerators(written))...)
	}
	return clusters
}

func wantedCluster(spec setSpec, selector metav1.LabelSelector) deployer.Cluster {
	labels, annotations := map[string]string{}, map[string]string{}
	texts := []any{spec.Template, spec.TemplatePatch}
	for _, generator := range spec.Generators {
		texts = append(texts, generator)
	}
	manifest.EachString(texts, func(text string) {
		for _, action := range tag.FindAllString(text, -1) {
			for _, match := range metadataKey.FindAllStringSubmatch(action, -1) {
				if key := cmp.Or(match[2], match[3]); match[1] == "labels" {
					labels[key] = config.Example
				} else {
					annotations[key] = config.Example
				}
			}
		}
	})
	for _, expression := range selector.MatchExpressions {
		switch key := expression.Key; {
		case expression.Operator == metav1.LabelSelectorOpIn && len(expression.Values) > 0:
			labels[key] = slices.Min(expression.Values)
		case expression.Operator == metav1.LabelSelectorOpExists:
			labels[key] = cmp.Or(labels[key], config.Example)
		case expression.Operator == metav1.LabelSelectorOpDoesNotExist:
			delete(labels, key)
		}
	}
	maps.Copy(labels, selector.MatchLabels)
	// Each cluster of the configuration has it.
	delete(labels, secretTypeLabel)
	return deployer.Cluster{Labels: labels, Annotations: annotations}
}
