package argocd

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

const secretTypeLabel = "argocd.argoproj.io/secret-type"

// A registration is a Secret that tells Argo CD of a cluster or a repository, or the object that makes one.
type registration struct {
	*manifest.Manifest
	maker manifest.SecretMaker
}

// readRegistrations returns those of a type, such as "cluster". namespace is Argo CD's, or "" for any.
func readRegistrations(ctx context.Context, env deployer.Environment, namespace, secretType string) []registration {
	var found []registration
	itself := manifest.SecretMaker{Kind: manifest.Secret.Kind}
	for _, maker := range append([]manifest.SecretMaker{itself}, manifest.SecretMakers...) {
		for _, m := range env.List(ctx, schema.GroupKind{Group: maker.Group, Kind: maker.Kind}, secretTypeLabel) {
			elsewhere := namespace != "" && m.GetNamespace() != "" && m.GetNamespace() != namespace
			if r := (registration{m, maker}); !elsewhere && r.metadata("labels")[secretTypeLabel] == secretType {
				found = append(found, r)
			}
		}
	}
	return found
}

// template returns that of the Secret, or nil for a Secret itself.
func (r registration) template() map[string]any {
	return manifest.Map(r.Object.Object, strings.Split(r.maker.Template, ".")...)
}

// metadata returns the Secret's labels or annotations. Without metadata in its template, it gets its maker's.
func (r registration) metadata(place string) map[string]string {
	if metadata := manifest.Map(r.Object.Object, strings.Split(r.maker.Metadata, ".")...); metadata != nil {
		return stringMap(metadata, place)
	}
	return stringMap(r.Object.Object, "metadata", place)
}

// value returns a key of the Secret. It is empty and not known if it is encrypted or may come from a secret store.
func (r registration) value(key string) (text string, known bool) {
	switch {
	case r.ID().GroupKind == manifest.Secret:
		text, _ = manifest.DataValue(r.Object, key)
	case r.maker.Template == "":
		return "", false
	default:
		text = manifest.String(r.template(), "data", key)
	}
	isPlaceholder := strings.Contains(text, "{{") || manifest.HasVariable(text) || strings.Contains(text, "<")
	comesFromStore := text == "" && r.mayBeFilledIn(key)
	if isPlaceholder || comesFromStore || secret.Encrypted(text) {
		return "", false
	}
	return text, true
}

// mayBeFilledIn reports whether the Secret may get a key that its template lacks.
func (r registration) mayBeFilledIn(key string) bool {
	spec, template := manifest.Map(r.Object.Object, "spec"), r.template()
	if template["templateFrom"] != nil || manifest.Field(spec, "encryptedData", key) != nil {
		return true
	}
	if template["data"] != nil && template["mergePolicy"] != "Merge" {
		return false
	}
	isKey := func(entry map[string]any) bool { return entry["secretKey"] == key }
	return spec["dataFrom"] != nil || slices.ContainsFunc(manifest.Maps(spec, "data"), isKey)
}

// mayBelongTo reports whether it is scoped to a project, or to one that cannot be read.
func (r registration) mayBelongTo(project string) bool {
	name, known := r.value("project")
	return !known || name == project
}

// pattern returns a key as a glob, which matches anything if the key cannot be read.
func (r registration) pattern(key string) string {
	if text, known := r.value(key); known {
		return text
	}
	return "*"
}

// usesPlainHTTP reports whether a repository Secret tells Argo CD to reach a registry without TLS.
func usesPlainHTTP(ctx context.Context, env deployer.Environment, url string) bool {
	const key = "insecureOCIForceHttp"
	return slices.ContainsFunc(env.List(ctx, manifest.Secret, key), func(repository *manifest.Manifest) bool {
		address, _ := manifest.DataValue(repository.Object, "url")
		isPlain, _ := manifest.DataValue(repository.Object, key)
		registry := strings.TrimPrefix(address, "oci://")
		return registry != "" && strings.HasPrefix(url, "oci://"+registry) && isPlain == "true"
	})
}
