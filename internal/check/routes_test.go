package check_test

import "testing"

func TestARouteThatNoListenerTakes(t *testing.T) {
	const (
		route    = "HTTPRoute web spec: {hostnames: [shop.example.com], parentRefs: [{name: public, namespace: edge, sectionName: http}]}"
		open     = "allowedRoutes: {namespaces: {from: All}}"
		detached = "broken-reference web: It attaches to no listener: Gateway edge/public "
	)
	gateway := func(listener string) string { return " Gateway edge/public spec: {listeners: [{" + listener + "}]}" }
	play(t, map[string]scenario{
		"no such listener": change(gateway("name: https, "+open), "+"+route).
			gives("broken-reference web: It needs listener http of Gateway edge/public, which does not exist."),
		"own namespace only": change(gateway("name: http"), "+"+route).gives(detached + "allows only"),
		"closed":             change(gateway("name: http, allowedRoutes: {namespaces: {from: <All|Same>}}"), " "+route).gives(detached),
		"hostname":           change(gateway("name: http, hostname: '*.example.<com|org>', "+open), " "+route).gives(detached + "serves none"),

		"quiet: wildcard":       change(gateway("name: http, hostname: '*.example.com', "+open), "+"+route),
		"quiet: variable":       change(gateway("name: http, hostname: '*.${DOMAIN}', "+open), "+"+route),
		"quiet: selector":       change(gateway("name: http, allowedRoutes: {namespaces: {from: Selector}}"), "+"+route),
		"quiet: refused before": change(gateway("name: http, port: <80|81>"), " "+route),
		"quiet: spare parent": change(gateway("name: http"),
			"+HTTPRoute web spec: {parentRefs: [{name: public, namespace: edge}, {name: inner}]}"),
	})
}

func TestABackendInAnotherNamespace(t *testing.T) {
	const (
		route   = "HTTPRoute web spec: {rules: [{backendRefs: [{name: proxy, namespace: login}]}]}"
		service = " Service login/proxy"
		refused = "broken-reference web: It needs Service login/proxy, and no ReferenceGrant there lets HTTPRoutes of shop use it."
	)
	grant := func(kind, namespace, to string) string {
		from := "{group: gateway.networking.k8s.io, kind: " + kind + ", namespace: " + namespace + "}"
		return "ReferenceGrant login/routes spec: {from: [" + from + "], to: [{kind: Service, " + to + "}]}"
	}
	play(t, map[string]scenario{
		"no grant":        change(service, "+"+route).gives(refused),
		"another kind":    change(" "+grant("GRPCRoute", "shop", ""), "+"+route).gives(refused),
		"another Service": change(" "+grant("HTTPRoute", "shop", "name: other"), "+"+route).gives(refused),
		"grant narrowed":  change(" "+grant("HTTPRoute", "<shop|blog>", ""), " "+route).gives(refused),
		"grant deleted":   change("-"+grant("HTTPRoute", "shop", ""), " "+route).gives(refused),

		"quiet: granted":        change(service, " "+grant("HTTPRoute", "shop", "name: proxy"), "+"+route),
		"quiet: variable":       change(service, " "+grant("HTTPRoute", "'${TEAM}'", ""), "+"+route),
		"quiet: refused before": change(service, " "+grant("HTTPRoute", "<blog|wiki>", ""), " "+route),
		"quiet: from elsewhere": change("+" + route),
	})
}
