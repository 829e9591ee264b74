package check_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/deployer/flux"
)

// A referenceExample is an object that names another, called "needed", as the API of its kind has it.
type referenceExample struct {
	// from lists the kinds that have these fields.
	from, fields string
	// to is the other object. Its edit takes away a key or a port.
	to string
	// needsPart means that this edit breaks the reference, and waits that a cycle blocks it.
	needsPart, waits bool
	// always lists the names that need no manifest.
	always string
}

const (
	neededConfigMap = "ConfigMap needed data: {<a|b>: x}"
	neededSecret    = "Secret needed stringData: {<a|b>: x}"
	neededService   = "Service needed spec: {ports: [{name: <http|other>, port: <80|81>}]}"
	neededGateway   = "Gateway needed spec: {listeners: [{name: <http|other>, port: <80|81>}]}"
	withTLS         = ", spec: {tls: [{secretName: tls}], listeners: [{tls: {mode: Terminate}}]}"
	routeKinds      = "HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute"
	rootCA          = "kube-root-ca.crt"
	bootstrap       = "flux-system"
)

func inPod(container, pod string) string {
	return strings.TrimPrefix(web(container, pod), "Deployment web ")
}

func inVolume(source string) string { return inPod(mounts, "volumes: [{name: v, "+source+"}]") }

var referenceExamples = []referenceExample{
	{
		from: "Deployment", fields: inPod("env: [{valueFrom: {configMapKeyRef: {name: needed, key: a}}}]", ""),
		to: neededConfigMap, needsPart: true, always: rootCA,
	},
	{from: "Deployment", fields: inPod("env: [{valueFrom: {secretKeyRef: {name: needed, key: a}}}]", ""), to: neededSecret, needsPart: true},
	{from: "Deployment", fields: inPod("envFrom: [{configMapRef: {name: needed}}]", ""), to: neededConfigMap},
	{from: "Deployment", fields: inPod("envFrom: [{secretRef: {name: needed}}]", ""), to: neededSecret},
	{from: "Deployment", fields: inVolume("configMap: {name: needed, items: [{key: a}]}"), to: neededConfigMap, needsPart: true, always: rootCA},
	{from: "Deployment", fields: inVolume("secret: {secretName: needed, items: [{key: a}]}"), to: neededSecret, needsPart: true},
	{
		from: "Deployment", fields: inVolume("projected: {sources: [{configMap: {name: needed, items: [{key: a}]}}]}"),
		to: neededConfigMap, needsPart: true, always: rootCA,
	},
	{
		from: "Deployment", fields: inVolume("projected: {sources: [{secret: {name: needed, items: [{key: a}]}}]}"),
		to: neededSecret, needsPart: true,
	},
	{from: "Deployment", fields: inVolume("persistentVolumeClaim: {claimName: needed}"), to: "PersistentVolumeClaim needed"},
	{from: "Deployment", fields: inPod("", "imagePullSecrets: [{name: needed}]"), to: neededSecret},
	{from: "Deployment", fields: inPod("", "serviceAccountName: needed"), to: "ServiceAccount needed", always: "default"},

	{from: "Ingress", fields: "spec: {defaultBackend: {service: {name: needed, port: {number: 80}}}}", to: neededService, needsPart: true},
	{
		from: "Ingress", fields: "spec: {rules: [{http: {paths: [{backend: {service: {name: needed, port: {name: http}}}}]}}]}",
		to: neededService, needsPart: true,
	},
	{from: routeKinds, fields: "spec: {rules: [{backendRefs: [{name: needed, port: 80}]}]}", to: neededService, needsPart: true},
	{from: routeKinds, fields: "spec: {parentRefs: [{name: needed, sectionName: http}]}", to: neededGateway, needsPart: true},
	{from: routeKinds, fields: "spec: {parentRefs: [{name: needed, port: 80}]}", to: neededGateway, needsPart: true},
	{from: "Route", fields: "spec: {to: {name: needed}}", to: neededService},
	{from: "Route", fields: "spec: {alternateBackends: [{name: needed, weight: 10}]}", to: neededService},

	{from: "HorizontalPodAutoscaler ScaledObject", fields: "spec: {scaleTargetRef: {name: needed}}", to: "Deployment needed"},
	{from: "VerticalPodAutoscaler", fields: "spec: {targetRef: {kind: Deployment, name: needed}}", to: "Deployment needed"},

	{
		from: "RoleBinding ClusterRoleBinding", fields: "subjects: [{kind: ServiceAccount, name: needed, namespace: shop}]",
		to: "ServiceAccount needed", always: "default",
	},
	{
		from: "RoleBinding ClusterRoleBinding", fields: "roleRef: {kind: ClusterRole, name: needed}",
		to: "ClusterRole needed", always: "admin cluster-admin edit view",
	},

	{from: "ExternalSecret", fields: "spec: {secretStoreRef: {name: needed}}", to: "SecretStore needed"},
	{from: "ExternalSecret", fields: "spec: {data: [{sourceRef: {storeRef: {name: needed}}}]}", to: "SecretStore needed"},
	{from: "ExternalSecret", fields: "spec: {dataFrom: [{sourceRef: {storeRef: {name: needed}}}]}", to: "SecretStore needed"},
	{
		from: "ClusterExternalSecret", fields: "spec: {externalSecretSpec: {secretStoreRef: {kind: ClusterSecretStore, name: needed}}}",
		to: "ClusterSecretStore needed",
	},
	{from: "PushSecret", fields: "spec: {secretStoreRefs: [{name: needed}]}", to: "SecretStore needed"},

	{from: "Certificate", fields: "spec: {issuerRef: {kind: ClusterIssuer, name: needed}}", to: "ClusterIssuer needed"},
	{from: "Ingress Gateway", fields: "annotations: {cert-manager.io/issuer: needed}" + withTLS, to: "Issuer needed"},
	{from: "Ingress Gateway", fields: "annotations: {cert-manager.io/cluster-issuer: needed}" + withTLS, to: "ClusterIssuer needed"},
	{
		from: "Ingress", fields: "annotations: {cert-manager.io/issuer: needed, cert-manager.io/issuer-kind: ClusterIssuer}" + withTLS,
		to: "ClusterIssuer needed",
	},

	{from: "Kustomization", fields: "spec: {dependsOn: [{name: needed}]}", to: "Kustomization needed", waits: true, always: bootstrap},
	{from: "Kustomization", fields: "spec: {sourceRef: {kind: Bucket, name: needed}}", to: "Bucket needed", always: bootstrap},
	{from: "Kustomization", fields: "spec: {decryption: {provider: sops, secretRef: {name: needed}}}", to: neededSecret},

	{from: "HelmRelease", fields: "spec: {dependsOn: [{name: needed}]}", to: "HelmRelease needed", waits: true},
	{
		from: "HelmRelease", fields: "spec: {chart: {spec: {sourceRef: {kind: HelmRepository, name: needed}}}}",
		to: "HelmRepository needed", always: bootstrap,
	},
	{from: "HelmRelease", fields: "spec: {chartRef: {kind: OCIRepository, name: needed}}", to: "OCIRepository needed"},
	{from: "HelmRelease", fields: "spec: {valuesFrom: [{kind: Secret, name: needed, valuesKey: a}]}", to: neededSecret, needsPart: true},
	{
		from: "HelmRelease", fields: "spec: {valuesFrom: [{kind: ConfigMap, name: needed}]}",
		to: "ConfigMap needed data: {<values.yaml|b>: x}", needsPart: true,
	},

	{from: "Kustomization HelmRelease", fields: "spec: {kubeConfig: {secretRef: {name: needed, key: a}}}", to: neededSecret, needsPart: true},
	{from: "Kustomization HelmRelease", fields: "spec: {kubeConfig: {configMapRef: {name: needed}}}", to: neededConfigMap},

	{from: "GitRepository OCIRepository HelmRepository Bucket", fields: "spec: {secretRef: {name: needed}}", to: neededSecret, always: bootstrap},
	{from: "GitRepository", fields: "spec: {include: [{repository: {name: needed}}]}", to: "GitRepository needed", always: bootstrap},
	{from: "HelmChart", fields: "spec: {sourceRef: {kind: HelmRepository, name: needed}}", to: "HelmRepository needed", always: bootstrap},
	{from: "ArtifactGenerator", fields: "spec: {sources: [{kind: GitRepository, name: needed}]}", to: "GitRepository needed", always: bootstrap},

	{from: "ImageRepository", fields: "spec: {secretRef: {name: needed}}", to: neededSecret},
	{from: "ImagePolicy", fields: "spec: {imageRepositoryRef: {name: needed}}", to: "ImageRepository needed"},
	{from: "ImageUpdateAutomation", fields: "spec: {sourceRef: {name: needed}}", to: "GitRepository needed", always: bootstrap},
}

// lines returns the object that holds the reference, once for each of its kinds.
func (e referenceExample) lines() []string {
	var lines []string
	for kind := range strings.FieldsSeq(e.from) {
		lines = append(lines, kind+" web "+e.fields)
	}
	return lines
}

func TestEachReferenceBreaks(t *testing.T) {
	for _, e := range referenceExamples {
		for _, line := range e.lines() {
			t.Run(line, func(t *testing.T) {
				expectBroken(t, "nothing changes", false, " "+line, " "+edit.ReplaceAllString(e.to, "$1"))
				expectBroken(t, "the object is deleted", true, " "+line, "-"+e.to)
				expectBroken(t, "a key or a port is removed", e.needsPart, " "+line, " "+e.to)
				expectBroken(t, "it names itself", e.waits, "+"+strings.ReplaceAll(line, "needed", "web"))
				for name := range strings.FieldsSeq(e.always) {
					renamed := strings.NewReplacer("needed", name)
					expectBroken(t, name+" is deleted", false, " "+renamed.Replace(line), "-"+renamed.Replace(e.to))
				}
			})
		}
	}
}

func isBroken(t *testing.T, lines ...string) bool {
	t.Helper()
	found := run(nil, target(t, "shop", lines...))
	return slices.ContainsFunc(found, func(finding string) bool { return strings.HasPrefix(finding, "broken-reference web") })
}

func expectBroken(t *testing.T, when string, want bool, lines ...string) {
	t.Helper()
	if got := isBroken(t, lines...); got != want {
		t.Errorf("when %s, broken is %t, want %t", when, got, want)
	}
}

// An example counts for a row if that row alone finds it broken, and it tries each setting of the row.
func TestEachRowOfTheReferenceTableHasAnExample(t *testing.T) {
	ofKubernetes, ofFlux := check.References, flux.References
	t.Cleanup(func() { check.References, flux.References = ofKubernetes, ofFlux })
	for _, row := range slices.Concat(ofKubernetes, ofFlux) {
		check.References, flux.References = []check.Reference{row}, nil
		covered := map[schema.GroupKind]bool{}
		for _, e := range referenceExamples {
			triesAll := e.needsPart == (row.Part != "") && e.waits == row.Waits && slices.Equal(strings.Fields(e.always), row.Always)
			for _, line := range e.lines() {
				if triesAll && isBroken(t, " "+line, "-"+e.to) {
					covered[object(t, line).ID().GroupKind] = true
				}
			}
		}
		if len(covered) == 0 {
			t.Errorf("referenceExamples has no example of %+v", row)
		}
		for _, kind := range row.From {
			if !covered[kind] {
				t.Errorf("referenceExamples has no example of %s in a %s", row.Path, kind)
			}
		}
	}
}
