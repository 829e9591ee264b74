package check_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// kindsOf lists the kinds of each API version but v1.
var kindsOf = map[string]string{
	"apps/v1":                             "Deployment StatefulSet",
	"batch/v1":                            "Job",
	"policy/v1":                           "PodDisruptionBudget",
	"autoscaling/v2":                      "HorizontalPodAutoscaler",
	"autoscaling.k8s.io/v1":               "VerticalPodAutoscaler",
	"keda.sh/v1alpha1":                    "ScaledObject",
	"networking.k8s.io/v1":                "Ingress NetworkPolicy",
	"gateway.networking.k8s.io/v1":        "Gateway ReferenceGrant HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute",
	"route.openshift.io/v1":               "Route",
	"rbac.authorization.k8s.io/v1":        "Role RoleBinding ClusterRole ClusterRoleBinding",
	"external-secrets.io/v1":              "ExternalSecret ClusterExternalSecret PushSecret SecretStore ClusterSecretStore",
	"cert-manager.io/v1":                  "Certificate Issuer ClusterIssuer",
	"image.toolkit.fluxcd.io/v1":          "ImageRepository ImagePolicy ImageUpdateAutomation",
	"volsync.backube/v1alpha1":            "ReplicationSource",
	"kustomize.toolkit.fluxcd.io/v1":      "Kustomization",
	"helm.toolkit.fluxcd.io/v2":           "HelmRelease",
	"source.toolkit.fluxcd.io/v1":         "GitRepository OCIRepository HelmRepository HelmChart Bucket",
	"source.extensions.fluxcd.io/v1beta1": "ArtifactGenerator",
	"example.com/v1":                      "Database Rollout",
}

func apiVersion(kind string) string {
	for version, kinds := range kindsOf {
		if slices.Contains(strings.Fields(kinds), kind) {
			return version
		}
	}
	return "v1"
}

// object reads "KIND NAME FIELDS" into an object of the namespace shop, unless the name is NAMESPACE/NAME.
func object(t *testing.T, line string) *manifest.Manifest {
	t.Helper()
	words := strings.SplitN(line+" ", " ", 3)
	text := fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {name: %q}, %s}", apiVersion(words[0]), words[0], words[1], words[2])
	objects, err := manifest.Decode(text)
	if err != nil {
		t.Fatalf("%v in %s", err, line)
	}
	o := objects[0]
	if annotations := o.Object["annotations"]; annotations != nil {
		manifest.Map(o.Object, "metadata")["annotations"] = annotations
	}
	if namespace, name, isElsewhere := strings.Cut(words[1], "/"); isElsewhere {
		o.SetNamespace(namespace)
		o.SetName(name)
	} else if kind := manifest.KindOf(o); !manifest.ClusterScoped(kind) && !manifest.SeemsClusterScoped(kind) {
		o.SetNamespace("shop")
	}
	return &manifest.Manifest{Object: o}
}

// target makes a target of lines that start with "-" for the base, "+" for the head, or " " for both.
// In a line of both, <a|b> is a in the base and b in the head.
func target(t *testing.T, name string, lines ...string) *plan.Target {
	t.Helper()
	result := &plan.Target{Name: name, Deployer: new(object(t, "Kustomization "+name).ID())}
	for _, line := range lines {
		pair := &plan.Pair{}
		if line[0] != '+' {
			pair.Base = object(t, edit.ReplaceAllString(line[1:], "$1"))
		}
		if line[0] != '-' {
			pair.Head = object(t, edit.ReplaceAllString(line[1:], "$2"))
		}
		pair.ID = pair.Manifest().ID()
		result.Pairs = append(result.Pairs, pair)
	}
	return result
}

var edit = regexp.MustCompile(`<([^|]*)\|([^>]*)>`)

// run returns the findings as "CODE NAME: MESSAGE". Each edited pair of a selected target is accepted as it is written.
func run(results map[*plan.Pair]verdict.Verdict, targets ...*plan.Target) []string {
	all := map[*plan.Pair]verdict.Verdict{}
	for _, target := range targets {
		for _, pair := range target.Pairs {
			switch {
			case !pair.Edited() || target.Unselected:
			case pair.Base == nil:
				all[pair] = verdict.Verdict{Action: diff.Create}
			case pair.Head == nil:
				all[pair] = verdict.Verdict{Action: diff.Delete}
			default:
				all[pair] = verdict.Verdict{Action: diff.Update}
			}
		}
	}
	maps.Copy(all, results)
	var found []string
	findings, err := check.Run(context.Background(), &plan.Cluster{Targets: targets}, all, flux.References...)
	if err != nil {
		return []string{err.Error()}
	}
	for _, f := range findings {
		found = append(found, f.Note.Code+" "+f.Pair.ID.Name+": "+f.Note.Text)
	}
	return found
}

// expect compares findings with the beginnings that they should have.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// A scenario is one target's change, and the findings that it should give.
type scenario struct{ lines, want []string }

func change(lines ...string) scenario { return scenario{lines: lines} }

func (s scenario) gives(want ...string) scenario { return scenario{s.lines, want} }

func play(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { expect(t, run(nil, target(t, "shop", s.lines...)), s.want...) })
	}
}

// web returns a Deployment with more fields in its container and in its pod spec.
func web(container, pod string) string {
	return "Deployment web spec: {template: {metadata: {labels: {app: website}}, spec: {containers: [{" + container + "}], " + pod + "}}}"
}

const (
	readsToken = "env: [{valueFrom: {secretKeyRef: {name: login, key: token}}}]"
	readsAll   = "envFrom: [{configMapRef: {name: settings}}]"
	mounts     = "volumeMounts: [{name: v}]"
	login      = "Secret login stringData: {token: a}"
)
