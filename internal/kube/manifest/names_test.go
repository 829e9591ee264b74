package manifest

import (
	"strings"
	"testing"
)

func TestNearMiss(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"settings setings", "vars vasr", "cluster-vars cluster-var", "cluster-settings clustr-setings", "replicas Replicas",
			"settings settings-5g7h9kmt2b", "setings settings-5g7h9kmt2b", "web-config webconfig", "web_config web-config",
			"web-prod web-prdo", "infra infro", "db-1-config db-1-confg",
		},
		false: {
			"web web", "db-1 db-2", "shard10 shard11", "redis redis2", "redis redis-2", "web-eu web-us", "service-a service-b",
			"settings-dev settings-prd", "settings-stg settings-sit", "cluster-east cluster-west", "app api", "web worker",
			"settings-5g7h9kmt2b settings-6g7h9kmt2c", "settings settings-production", "gateway-internal gateway-external",
		},
	} {
		for _, pair := range pairs {
			a, b, _ := strings.Cut(pair, " ")
			if NearMiss(a, b) != want || NearMiss(b, a) != want {
				t.Errorf("NearMiss(%q, %q) is not %v both ways", a, b, want)
			}
		}
	}
}

func TestStem(t *testing.T) {
	for name, want := range map[string]string{"a-5g7h9kmt2b": "a", "a-production": "a-production", "a": "a"} {
		if got := Stem(name); got != want {
			t.Errorf("%s gives %s", name, got)
		}
	}
}
