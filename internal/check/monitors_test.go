package check_test

import "testing"

func init() { kindsOf["monitoring.coreos.com/v1"] = "ServiceMonitor PodMonitor PrometheusRule" }

func labelled(labels, ports string) string {
	return "Service web metadata: {name: web, labels: {" + labels + "}}, spec: {ports: [" + ports + "]}"
}

func scrapes(labels, endpoints string) string {
	return "ServiceMonitor web spec: {selector: {matchLabels: {" + labels + "}}, endpoints: [" + endpoints + "]}"
}

func TestMonitors(t *testing.T) {
	service := labelled("app: website", "{name: metrics}")
	monitor := scrapes("app: website", "{port: metrics}")
	const ofPods = "PodMonitor web spec: {selector: {matchLabels: {app: website}}, podMetricsEndpoints: [{port: metrics}]}"
	play(t, map[string]scenario{
		"renamed port": change(" "+labelled("app: website", "{name: <metrics|http>}"), " "+monitor).
			gives("broken-reference web: It scrapes port metrics, which will not exist on Service web. Use one of the names there: http."),
		"number for a name": change(" "+service, " "+scrapes("app: website", "{port: <metrics|'9090'>}")).gives("broken-reference web: It scrapes port 9090"),
		"label goes": change(" "+labelled("app: <website|shop>", "{name: metrics}"), " "+monitor).
			gives("broken-reference web: Its selector no longer matches Service web"),
		"Service goes": change("-"+service, " "+monitor).gives("broken-reference web: It scrapes only Service web"),
		"typo":         change(" "+service, "+"+scrapes("app: websiet", "{port: metrics}")).gives("broken-reference web: Its selector matches nothing"),
		"labels of the pods": change(" Service web spec: {selector: {app: website}}", "+"+monitor).
			gives("broken-reference web: Its selector matches the pods behind Service web"),
		"port of pods": change(" "+web("ports: [{name: <metrics|http>}]", ""), " "+ofPods).
			gives("broken-reference web: It scrapes port metrics, which will not exist on the pods of Deployment web.", "restarts web"),

		"quiet: both go":             change("-"+service, "-"+monitor),
		"quiet: broken in the base":  change(" "+labelled("app: website", "{name: <a|b>}"), " "+monitor),
		"quiet: from outside":        change(" "+service, "+"+scrapes("app: kubelet", "{port: https}")),
		"quiet: unknown label":       change(" "+labelled("app: <website|'${APP}'>", "{name: metrics}"), " "+monitor),
		"quiet: port of a sidecar":   change(" "+web("ports: [{name: http}]", ""), "+"+ofPods),
		"quiet: operator takes over": change("-"+service, " "+monitor, "+Database db"),
		"quiet: another has the port": change(" "+labelled("app: website", "{name: <metrics|http>}"), " "+monitor,
			"+Service metrics metadata: {name: metrics, labels: {app: website}}, spec: {ports: [{name: metrics}]}"),
	})
}
