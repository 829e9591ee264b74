package render

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
)

func TestKSOPSGeneratorsKeepTheirOptionsAndKeys(t *testing.T) {
	const files = `
-- base/kustomization.yaml --
resources: [pod.yaml]
generators: [ksops.yaml]
-- base/pod.yaml --
apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {volumes: [{name: login, secret: {secretName: login}}]}
-- base/ksops.yaml --
apiVersion: viaduct.ai/v1
kind: ksops
metadata: {name: decrypt}
files: [../keys/login.yaml]
secretFrom: [{metadata: {name: settings}, files: [../keys/a.conf, b=../keys/a.conf], envs: [../keys/c.env]}]
-- keys/login.yaml --
apiVersion: v1
kind: Secret
metadata: {name: login, annotations: {kustomize.config.k8s.io/needs-hash: "true"}}
data: {password: "ENC[AES256_GCM,data:YQ==,type:str]"}
sops: {mac: x}
-- keys/a.conf --
{"data": "ENC[AES256_GCM,data:YQ==,type:str]"}
-- keys/c.env --
#ENC[AES256_GCM,data:YQ==,type:comment]
C=ENC[AES256_GCM,data:YQ==,type:str]
sops_mac=x
-- app/kustomization.yaml --
resources: [../base]
generators: ['{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: more}, files: [more.yaml]}']
-- app/more.yaml --
apiVersion: v1
kind: Secret
metadata: {name: login, annotations: {kustomize.config.k8s.io/needs-hash: "true", kustomize.config.k8s.io/behavior: merge}}
stringData: {token: "ENC[AES256_GCM,data:Yg==,type:str]"}
sops: {mac: x}
`
	for dir, want := range map[string][]string{"base": {"password"}, "app": {"password", "token"}} {
		objects := mustBuild(t, filetest.FS(files), dir, Options{}).Objects
		if len(objects) != 3 {
			t.Fatalf("%s gives:\n%s", dir, asYAML(objects))
		}
		pod, login, settings := objects[0], objects[1], objects[2]
		mounted := manifest.String(manifest.Maps(pod.Object, "spec", "volumes")[0], "secret", "secretName")
		if !strings.HasPrefix(mounted, "login-") || mounted != login.GetName() || len(login.GetAnnotations()) > 0 {
			t.Errorf("%s does not hash the name:\n%s", dir, asYAML(objects))
		}
		if keys := slices.Sorted(maps.Keys(manifest.Map(login.Object, "data"))); !slices.Equal(keys, want) {
			t.Errorf("%s gives the keys %v, want %v", dir, keys, want)
		}
		if keys := slices.Sorted(maps.Keys(manifest.Map(settings.Object, "stringData"))); !slices.Equal(keys, []string{"C", "a.conf", "b"}) {
			t.Errorf("%s gives the keys %v from secretFrom", dir, keys)
		}
	}
}
