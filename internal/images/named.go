package images

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/source/fetch"
)

// operators are the API groups whose objects have an operator run the images that their spec names.
// Any other object may hold an image as a pattern, a default or a value that nothing reads.
var operators = []string{
	"acid.zalan.do", "actions.github.com", "actions.summerwind.dev", "apps.emqx.io", "apps.kruise.io", "argoproj.io",
	"ceph.rook.io", "clickhouse.altinity.com", "dragonflydb.io", "elasticsearch.k8s.elastic.co", "flink.apache.org",
	"gateway.envoyproxy.io", "grafana.integreatly.org", "k8s.keycloak.org", "k8s.mariadb.com", "kafka.strimzi.io",
	"keda.sh", "kibana.k8s.elastic.co", "minio.min.io", "monitoring.coreos.com", "opentelemetry.io",
	"operator.victoriametrics.com", "pgv2.percona.com", "postgres-operator.crunchydata.com", "postgresql.cnpg.io",
	"psmdb.percona.com", "pxc.percona.com", "rabbitmq.com", "ray.io", "redis.redis.opstreelabs.in",
	"serving.knative.dev", "sparkoperator.k8s.io", "tekton.dev", "upgrade.cattle.io",
}

var (
	// deployers share a group with Argo's workloads. What they deploy is rendered, and shows which values are read.
	deployers = []string{"Application", "ApplicationSet"}
	imageKeys = []string{"image", "imageName", "dockerImage"}
	// otherKeys hold images that are pushed, or text that only a template reads.
	otherKeys = []string{"build", "annotations", "labels", "metadata", "config", "params"}

	// placeholder matches a tag that a pipeline or a webhook is meant to replace.
	placeholder = regexp.MustCompile(`^[A-Z_]+$|^_|^v?0\.0\.0$|` +
		`(?i:placeholder|change.?me|replace|overrid|set.?by|^(todo|tbd|none|null|unset|dummy|tag|version|x+)$)`)

	// documentationHost matches the domains that are reserved for examples, where no registry is.
	documentationHost = regexp.MustCompile(`(^|\.)example\.(com|net|org)(:\d+)?$`)
)

// A named image is one with the text that names it.
type named struct {
	fetch.Image
	text string
}

// imagesOf returns the images that an object has a node pull, each once. The object may be nil.
func imagesOf(o *manifest.Object) []named {
	var images []named
	for _, text := range references(o) {
		image, isImage := fetch.ParseImage(text)
		isRepeated := slices.ContainsFunc(images, func(other named) bool { return other.Image == image })
		isMadeUp := placeholder.MatchString(image.Version) || documentationHost.MatchString(image.Repository.RegistryStr())
		if isImage && !isRepeated && !isMadeUp {
			images = append(images, named{image, text})
		}
	}
	return images
}

func references(o *manifest.Object) []string {
	if o == nil {
		return nil
	}
	kind := manifest.KindOf(o)
	switch {
	case workload.Is(kind):
		return inPods(o)
	case slices.Contains(operators, kind.Group) && !slices.Contains(deployers, kind.Kind):
		// An operator adds a version of its own to an image that has none.
		return slices.DeleteFunc(inSpec(o.Object["spec"]), func(text string) bool { return !strings.Contains(path.Base(text), ":") })
	}
	return nil
}

func inPods(o *manifest.Object) []string {
	var texts []string
	for _, container := range workload.Containers(o) {
		// Istio's webhook fills in "auto".
		if text := manifest.String(container, "image"); text != "auto" && container["imagePullPolicy"] != "Never" {
			texts = append(texts, text)
		}
	}
	for _, volume := range manifest.Maps(workload.Template(o), "spec", "volumes") {
		if source := manifest.Map(volume, "image"); source != nil && source["pullPolicy"] != "Never" {
			texts = append(texts, manifest.String(source, "reference"))
		}
	}
	return texts
}

func inSpec(value any) []string {
	var texts []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			texts = append(texts, inSpec(item)...)
		}
	case map[string]any:
		if value["imagePullPolicy"] == "Never" {
			return nil
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch {
			case slices.Contains(imageKeys, key):
				texts = append(texts, joined(value[key]))
			case !slices.Contains(otherKeys, key):
				texts = append(texts, inSpec(value[key])...)
			}
		}
	}
	return texts
}

// joined returns a reference that is written whole, or as a repository and a tag.
func joined(value any) string {
	parts, isSplit := value.(map[string]any)
	if !isSplit {
		text, _ := value.(string)
		return text
	}
	repository, tag := manifest.String(parts, "repository"), manifest.String(parts, "tag")
	if repository == "" || parts["digest"] != nil || parts["pullPolicy"] == "Never" {
		return ""
	}
	return path.Join(manifest.String(parts, "registry"), repository) + ":" + tag
}
