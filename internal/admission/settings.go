package admission

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/kyverno/kyverno/ext/wildcard"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/internal/kube/manifest"
)

// settings say which requests Kyverno looks at.
type settings struct {
	// filters are the kind, the namespace and the name of what it passes over.
	filters [][]string
	webhook webhook
	// exemptsMore means that it also passes over some users, or by conditions.
	exemptsMore bool
}

type webhook struct{ NamespaceSelector, ObjectSelector *metav1.LabelSelector }

// chartFilters are the defaults of Kyverno's chart, in the namespace that its guide installs it in.
const chartFilters = "[*,kube-system,*] [*,kube-public,*] [*,kube-node-lease,*] [*,kyverno,*] " +
	"[Event,*,*] [Node,*,*] [APIService,*,*] [Binding,*,*] [ReplicaSet,*,*]"

var resourceFilter = regexp.MustCompile(`\[([^\[\]]*)\]`)

// readSettings reads Kyverno's ConfigMap, or takes the chart's defaults if there is none.
func readSettings(manifests []*manifest.Manifest) settings {
	data := map[string]any{"resourceFilters": chartFilters}
	for _, m := range manifests {
		if manifest.KindOf(m.Object) == manifest.ConfigMap && manifest.String(m.Object.Object, "data", "resourceFilters") != "" {
			data = manifest.Map(m.Object.Object, "data")
		}
	}
	var s settings
	for _, found := range resourceFilter.FindAllStringSubmatch(manifest.String(data, "resourceFilters"), -1) {
		s.filters = append(s.filters, append(strings.Split(strings.ReplaceAll(found[1], " ", ""), ","), "*", "*"))
	}
	// Before Kyverno 1.13, this is a list of one.
	if text := strings.Trim(manifest.String(data, "webhooks"), "[] \n"); text != "" {
		s.exemptsMore = json.Unmarshal([]byte(text), &s.webhook) != nil
	}
	for _, key := range []string{"excludeGroups", "excludeUsernames", "excludeRoles", "excludeClusterRoles", "matchConditions"} {
		s.exemptsMore = s.exemptsMore || !slices.Contains([]string{"", "[]", "system:nodes"}, manifest.String(data, key))
	}
	return s
}

// admits says whether a request gets as far as a rule.
func (s settings) admits(r *rule, request Request) truth {
	if r.policy.Group == constraintGroup {
		return yes
	}
	o := request.subject()
	isFiltered := slices.ContainsFunc(s.filters, func(f []string) bool {
		return selectsKind(f[0], o.GroupVersionKind()) && wildcard.Match(f[1], namespaceOf(o)) && wildcard.Match(f[2], o.GetName())
	})
	admits := min(known(!isFiltered), selects(s.webhook.ObjectSelector, o.GetLabels()), selectsNamespace(s.webhook.NamespaceSelector, request))
	if s.exemptsMore {
		return min(admits, maybe)
	}
	return admits
}
