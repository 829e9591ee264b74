package predict_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/predict"
)

func TestTargetsOfDifferentClustersDoNotSeeEachOther(t *testing.T) {
	service := "{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, clusterIP: 10.9.0.1, ports: [{port: %d, nodePort: 30900}]}}\n---\n"
	first := fmt.Sprintf(service, "first", 80) + `
{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: none}, spec: {
 matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods, services]}]}, validations: [{expression: "false"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: none}, spec: {policyName: none, validationActions: [Deny]}}`
	second := fmt.Sprintf(service, "second", 80) + "{apiVersion: v1, kind: Pod, metadata: {name: plain}, spec: {containers: [{name: c, image: app}]}}"
	servers := newServers(t, nil)
	for range 3 {
		if got := verdicts(runTarget(t.Context(), servers, newTarget(t, diff.ModeSandbox, first, strings.Replace(first, "port: 80", "port: 81", 1))).Changes); got != "update Service first" {
			t.Errorf("the first target gives:\n%s", got)
		}
		if result := runTarget(t.Context(), servers, newTarget(t, diff.ModeSandbox, "", second)); verdicts(result.Changes) != "create Pod plain\ncreate Service second" {
			t.Errorf("the second target gives:\n%s", text(result))
		}
	}
}

func TestNoSandboxStartsWhenBothSidesAreTheSame(t *testing.T) {
	servers := &predict.Servers{Sandboxes: predict.Sandboxes{Versions: []string{"1.37"}, Start: func(context.Context, string) (predict.Server, error) {
		return nil, errors.New("it was started")
	}}}
	if result := runTarget(t.Context(), servers, newTarget(t, diff.ModeSandbox, team("get"), team("get"))); result.Err != nil || len(result.Changes) > 0 {
		t.Error(text(result))
	}
}

func TestAKilledSandboxIsNoCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a sandbox of its own")
	}
	servers := &predict.Servers{Sandboxes: predict.Sandboxes{Versions: []string{"1.37"}}}
	servers.Sandboxes.Start = func(ctx context.Context, version string) (predict.Server, error) {
		server, err := clustertest.Sandboxes.Start(ctx, version)
		if err == nil {
			server.Stop()
		}
		return server, err
	}
	result := runTarget(t.Context(), servers, newTarget(t, diff.ModeSandbox, team("get"), team("list")))
	if !strings.HasPrefix(result.Error, "the sandbox failed: its process stopped") || !strings.Contains(verdicts(result.Changes), "unverified") {
		t.Error(text(result))
	}
}

func TestAnUnknownVariableCausesNoRejection(t *testing.T) {
	target := newTarget(t, diff.ModeSandbox, "", `
{apiVersion: v1, kind: Service, metadata: {name: hidden-port}, spec: {ports: [{port: "${PORT}"}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: own-fault, annotations: {a: "${A}"}}, spec: {sessionAffinity: Some, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: "${NAMESPACE}"}}`)
	for _, pair := range target.Pairs {
		pair.Head.Variables = []string{"SOME"}
	}
	result := runTarget(t.Context(), newServers(t, nil), target)
	if got := verdicts(result.Changes); got != "create ConfigMap elsewhere unverified\ncreate Service hidden-port unverified\nrejected Service own-fault unverified" || !strings.Contains(text(result), "port: ${PORT}") || result.Err != nil {
		t.Errorf("got:\n%s\n%s", got, text(result))
	}
}

func TestAnUnknownNumberDoesNotHideOtherVerdicts(t *testing.T) {
	const web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: "${N}", selector: {matchLabels: {a: one}},
 template: {metadata: {labels: {a: one}}, spec: {containers: [{name: c, image: a, imagePullPolicy: Always, resources: {limits: {memory: "${M}Mi"}}}]}}}}`
	for edit, want := range map[[2]string]string{
		{"one", "two"}:        "recreate Deployment web needs-force unverified",
		{"Always", "Allways"}: "rejected Deployment web unverified",
		{"${N}", "${M}"}:      "update Deployment web unverified",
	} {
		target := newTarget(t, diff.ModeSandbox, web, strings.ReplaceAll(web, edit[0], edit[1]))
		target.Pairs[0].Head.Variables = []string{"M", "N"}
		result := runTarget(t.Context(), newServers(t, nil), target)
		if got := verdicts(result.Changes); got != want || !strings.Contains(result.Changes[0].Diff, edit[1]) {
			t.Errorf("%v gives %s:\n%s", edit, got, text(result))
		}
	}
}
