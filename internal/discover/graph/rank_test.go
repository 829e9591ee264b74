package graph

import "testing"

func TestChartsRankByTheirLikenessToAGroup(t *testing.T) {
	// Each list has the likeliest first, and ends in one that is not alike at all.
	for group, charts := range map[string][]string{
		"cert-manager.io":         {"cert-manager", "cert-manager-webhook-ovh", "alertmanager", "io"},
		"grafana.integreatly.org": {"grafana-operator", "grafana", "grafana-agent", "loki"},
		"widgets.example.com":     {"widget-operator", "widgets-ui", "wid"},
		"ceph.rook.io":            {"rook-ceph", "rook-ceph-cluster", "ceph-csi", "reloader"},
		"externaldns.k8s.io":      {"external-dns", "k8s-gateway"},
		"k6.io":                   {"k6-operator", "k6s"},
	} {
		words := groupWords(group)
		for i, chart := range charts[1:] {
			if nameScore(charts[i], words) <= nameScore(chart, words) {
				t.Errorf("for %s, %s does not come before %s", group, charts[i], chart)
			}
		}
		if last := charts[len(charts)-1]; nameScore(last, words) != 0 {
			t.Errorf("%s counts as like %s", last, group)
		}
	}
}
