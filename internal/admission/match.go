package admission

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kyverno/kyverno/ext/wildcard"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A truth may be unknown. Of several, min is "and", and max is "or".
type truth int

const (
	no truth = iota
	maybe
	yes
)

func (t truth) not() truth { return yes - t }

func known(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// A match is the match or the exclude block of a classic rule.
type match struct {
	Any, All []filter
	filter
}

type filter struct {
	Resources           resources
	Roles, ClusterRoles []string
	Subjects            []struct{ Kind, Name string }
}

type resources struct {
	Kinds, Names, Namespaces, Operations []string
	Name                                 string
	Annotations                          map[string]string
	Selector, NamespaceSelector          *metav1.LabelSelector
}

// filters returns those that count.
func (m *match) filters() []filter {
	switch {
	case len(m.Any) > 0:
		return m.Any
	case len(m.All) > 0:
		return m.All
	}
	return []filter{m.filter}
}

func (m *match) kinds() []string {
	var kinds []string
	for _, f := range m.filters() {
		kinds = append(kinds, f.Resources.Kinds...)
	}
	return kinds
}

func (m *match) matches(request Request) truth {
	var each []truth
	for _, f := range m.filters() {
		each = append(each, f.matches(request))
	}
	if len(m.Any) > 0 {
		return slices.Max(each)
	}
	return slices.Min(each)
}

func (f filter) matches(request Request) truth {
	switch {
	case len(f.Roles)+len(f.ClusterRoles)+len(f.Subjects) > 0:
		return min(maybe, f.Resources.matches(request))
	case reflect.ValueOf(f.Resources).IsZero():
		return no
	}
	return f.Resources.matches(request)
}

func (r resources) matches(request Request) truth {
	o := request.subject()
	name := cmp.Or(o.GetName(), o.GetGenerateName())
	isKind := func(selector string) bool { return selectsKind(selector, o.GroupVersionKind()) }
	switch {
	case len(r.Kinds) > 0 && !slices.ContainsFunc(r.Kinds, isKind),
		len(r.Operations) > 0 && !slices.Contains(r.Operations, request.operation()),
		len(r.Namespaces) > 0 && !wildcard.CheckPatterns(r.Namespaces, namespaceOf(o)),
		len(r.Names) > 0 && !wildcard.CheckPatterns(r.Names, name),
		r.Name != "" && !wildcard.Match(r.Name, name),
		!hasAll(o.GetAnnotations(), r.Annotations),
		r.NamespaceSelector != nil && manifest.KindOf(o) == manifest.Namespace:
		return no
	}
	return min(selects(r.Selector, o.GetLabels()), selectsNamespace(r.NamespaceSelector, request))
}

// namespaceOf takes a Namespace to be in itself.
func namespaceOf(o *manifest.Object) string {
	if manifest.KindOf(o) == manifest.Namespace {
		return o.GetName()
	}
	return o.GetNamespace()
}

var apiVersion = regexp.MustCompile(`^v\d((alpha|beta)\d)?|^\*$`)

// selectsKind reads [[GROUP/]VERSION/]KIND[/SUBRESOURCE]. No request here is for a subresource.
func selectsKind(selector string, gvk schema.GroupVersionKind) bool {
	parts := strings.Split(selector, "/")
	last := len(parts) - 1
	if last > 0 && parts[last] == "*" && !apiVersion.MatchString(parts[last-1]) {
		parts = parts[:last]
	}
	have := []string{gvk.Group, gvk.Version, gvk.Kind}
	return len(parts) <= len(have) && slices.EqualFunc(parts, have[len(have)-len(parts):], wildcard.Match)
}

// hasAll reports whether each wanted entry, which may hold wildcards, is among some labels or annotations.
func hasAll(have, wanted map[string]string) bool {
	for wantedKey, wantedValue := range wanted {
		fits := func(key string) bool { return wildcard.Match(wantedKey, key) && wildcard.Match(wantedValue, have[key]) }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(have)), fits) {
			return false
		}
	}
	return true
}

// selects takes no selector to select all.
func selects(selector *metav1.LabelSelector, have map[string]string) truth {
	if selector == nil {
		return yes
	}
	expressions, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions})
	if err != nil {
		return min(maybe, known(hasAll(have, selector.MatchLabels)))
	}
	return known(hasAll(have, selector.MatchLabels) && expressions.Matches(labels.Set(have)))
}

// selectsNamespace knows one label of any namespace: the one with its name.
func selectsNamespace(selector *metav1.LabelSelector, request Request) truth {
	o, namespace := request.subject(), request.Namespace
	if manifest.KindOf(o) == manifest.Namespace {
		namespace = o
	}
	if selector == nil || namespaceOf(o) == "" {
		return yes
	}
	have := map[string]string{corev1.LabelMetadataName: namespaceOf(o)}
	if namespace != nil {
		maps.Copy(have, namespace.GetLabels())
		return selects(selector, have)
	}
	byName := selector.DeepCopy()
	maps.DeleteFunc(byName.MatchLabels, func(key, _ string) bool { return key != corev1.LabelMetadataName })
	byName.MatchExpressions = slices.DeleteFunc(byName.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Key != corev1.LabelMetadataName
	})
	if len(byName.MatchLabels)+len(byName.MatchExpressions) < len(selector.MatchLabels)+len(selector.MatchExpressions) {
		return min(maybe, selects(byName, have))
	}
	return selects(byName, have)
}

// reaches reports whether a request is in the namespace to which a policy is confined, if it is.
func reaches(policy manifest.ID, request Request) truth {
	isConfined := policy.Kind == "Policy" || strings.HasPrefix(policy.Kind, "Namespaced")
	return known(!isConfined || policy.Namespace == request.subject().GetNamespace())
}
