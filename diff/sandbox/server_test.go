package sandbox_test

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/sandbox"
	"github.com/org/diffbot/internal/clustertest"
)

// waysOut are the objects that make a server call another: here, one on loopback at PORT.
const waysOut = `
{apiVersion: v1, kind: Service, metadata: {name: out}, spec: {type: ExternalName, externalName: localhost}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.aggregated.example.com}, spec: {group: aggregated.example.com,
 version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: out, port: PORT}}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
 group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
 conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:PORT"}}},
 versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}},
            {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: out}, webhooks: [WEBHOOK]}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: out}, webhooks: [WEBHOOK]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: would-be-sent}}`

const webhook = `{name: out.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:PORT"},
 rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"]}]}`

func TestTheServerNeverConnectsOut(t *testing.T) {
	outside, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = outside.Close() }()
	var connections atomic.Int32
	go func() {
		for connection, err := outside.Accept(); err == nil; connection, err = outside.Accept() {
			connections.Add(1)
			_ = connection.Close()
		}
	}()
	c, err := clustertest.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()
	_, port, _ := net.SplitHostPort(outside.Addr().String())
	manifests := strings.ReplaceAll(strings.ReplaceAll(waysOut, "WEBHOOK", webhook), "PORT", port)
	if err := c.Apply(t.Context(), clustertest.ServerSide, clustertest.Objects(t, manifests)...); err != nil {
		t.Fatal(err)
	}

	widget := clustertest.Objects(t, "{apiVersion: example.com/v2, kind: Widget, metadata: {name: w}}")[0]
	if _, err := c.For(widget).Create(t.Context(), widget, metav1.CreateOptions{}); err == nil {
		t.Error("a conversion worked without its webhook")
	}
	aggregated := schema.GroupVersionResource{Group: "aggregated.example.com", Version: "v1", Resource: "things"}
	if _, err := c.Client.Resource(aggregated).List(t.Context(), metav1.ListOptions{}); err == nil {
		t.Error("an aggregated API answered")
	}
	if connections.Load() > 0 {
		t.Errorf("the server made %d connections", connections.Load())
	}
}

func TestEachVersionServesOnLoopbackBehindAToken(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a server of each version")
	}
	for _, version := range sandbox.Versions {
		server, err := sandbox.Start(t.Context(), version)
		if err != nil {
			t.Fatal(err)
		}
		_, got, err := cluster.Discover(t.Context(), server.Config())
		if got != version || err != nil || !strings.HasPrefix(server.Config().Host, "https://127.0.0.1:") {
			t.Errorf("%s at %s says that it is %s: %v", version, server.Config().Host, got, err)
		}
		if _, _, err := cluster.Discover(t.Context(), rest.AnonymousClientConfig(server.Config())); !strings.Contains(fmt.Sprint(err), "401") {
			t.Errorf("without the token, %s gives %v", version, err)
		}
		server.Stop()
	}
}

// initial holds an object from each part of kube-apiserver's start that the sandbox replaces with its own.
const initial = `
{apiVersion: v1, kind: Pod, metadata: {name: critical, namespace: kube-system},
 spec: {priorityClassName: system-node-critical, containers: [{name: c, image: c}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: pinned, namespace: kube-public}, spec: {type: NodePort, clusterIP: 172.20.0.10,
 ipFamilyPolicy: RequireDualStack, ports: [{port: 80, nodePort: 30080}]}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.metrics.k8s.io}, spec: {group: metrics.k8s.io,
 version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, service: {namespace: kube-system, name: metrics-server}}}`

func TestEachVersionTakesAtOnceWhatANewClusterDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a server of each version")
	}
	for _, version := range sandbox.Versions {
		t.Run(version, func(t *testing.T) {
			c, err := clustertest.StartVersion(t.Context(), version)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Stop()
			if err := c.AddDefaultServiceAccount(t.Context(), "kube-system"); err != nil {
				t.Fatal(err)
			}
			if err := c.Apply(t.Context(), clustertest.ServerSide, clustertest.Objects(t, initial)...); err != nil {
				t.Error(err)
			}
		})
	}
}

const services = `
{apiVersion: v1, kind: Service, metadata: {name: address-N}, spec: {clusterIP: 10.96.0.10, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: node-port-N}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: balancer-N}, spec: {type: LoadBalancer, ports: [{port: 80, nodePort: 30081}]}}`

func TestResetRemovesObjectsAndFreesWhatServicesHeld(t *testing.T) {
	c, err := clustertest.StartVersion(t.Context(), sandbox.Versions[0])
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()
	for _, round := range []string{"first", "second"} {
		manifests := strings.ReplaceAll(services, "-N}", "-"+round+"}")
		// These are more than etcd deletes in one transaction.
		for i := range 130 {
			manifests += fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: map-%d}}", i)
		}
		if err := c.Apply(t.Context(), clustertest.ServerSide, clustertest.Objects(t, manifests)...); err != nil {
			t.Fatalf("the %s apply: %v", round, err)
		}
		if err := c.Reset(t.Context()); err != nil {
			t.Fatal(err)
		}
		left, err := c.Client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if len(left.Items) > 0 {
			t.Errorf("the %s reset left %d ConfigMaps", round, len(left.Items))
		}
	}
}
