package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// A policyKind is ValidatingAdmissionPolicy or its mutating twin.
type policyKind struct {
	name string
	// bindingSpec makes the sentinel heard even when another policy denies the probe.
	bindingSpec string
}

var (
	validating = policyKind{"Validating", `,"validationActions":["Warn"]`}
	mutating   = policyKind{"Mutating", ""}
)

func (k policyKind) policies() string {
	return registry + strings.ToLower(k.name) + "admissionpolicies/"
}
func (k policyKind) bindings() string {
	return registry + strings.ToLower(k.name) + "admissionpolicybindings/"
}
func (k policyKind) sentinel() string { return "diffbot-sentinel-" + strings.ToLower(k.name) }

// The sentinel matches one name only, and fails with an error that quotes its nonce.
const (
	sentinelPolicy = `{"apiVersion":"admissionregistration.k8s.io/v1","kind":"%[1]sAdmissionPolicy","metadata":{"name":%[2]q},"spec":{
		"matchConstraints":{"resourceRules":[{"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],
			"resources":["podtemplates"],"resourceNames":[%[2]q]}]},
		"matchConditions":[{"name":"nonce","expression":"{'':true}['%[3]s']"}]}}`
	sentinelBinding = `{"apiVersion":"admissionregistration.k8s.io/v1","kind":"%[1]sAdmissionPolicyBinding","metadata":{"name":%[2]q},
		"spec":{"policyName":%[2]q%[3]s}}`
)

// awaitPolicies waits until the stored policies are compiled. The server compiles all that it has
// at once and tells nobody, so this adds a sentinel policy and probes until that one acts.
func (c *Control) awaitPolicies(ctx context.Context, kind policyKind, cached map[string]revisions) error {
	mark := kind.mark(cached)
	if mark == c.policyMarks[kind.name] {
		return nil
	}
	nonce := rand.Text()
	policy := fmt.Sprintf(sentinelPolicy, kind.name, kind.sentinel(), nonce)
	if _, err := c.etcd.Put(ctx, kind.policies()+kind.sentinel(), policy); err != nil {
		return err
	}
	binding := fmt.Sprintf(sentinelBinding, kind.name, kind.sentinel(), kind.bindingSpec)
	if _, err := c.etcd.Put(ctx, kind.bindings()+kind.sentinel(), binding); err != nil {
		return err
	}
	inForce := func(ctx context.Context) bool { return strings.Contains(probe(ctx, c.client, kind), nonce) }
	if poll(ctx, requestInterval, settleLimit, inForce) != nil {
		return fmt.Errorf("the sandbox could not put its %sAdmissionPolicies in force", kind.name)
	}
	c.policyMarks[kind.name] = mark
	return nil
}

// mark changes whenever a policy or binding does. It is empty when there is none.
func (k policyKind) mark(cached map[string]revisions) string {
	own := revisions{}
	maps.Copy(own, cached[k.policies()])
	maps.Copy(own, cached[k.bindings()])
	delete(own, k.policies()+k.sentinel())
	delete(own, k.bindings()+k.sentinel())
	if len(own) == 0 {
		return ""
	}
	return fmt.Sprint(own)
}

// probe returns all that the server says to the one request that the sentinel matches.
func probe(ctx context.Context, client kubernetes.Interface, kind policyKind) string {
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: kind.sentinel()}}
	template.Template.Spec.Containers = []corev1.Container{{Name: "probe", Image: "probe"}}
	result := client.CoreV1().RESTClient().Post().Namespace("kube-node-lease").Resource("podtemplates").
		Param("dryRun", metav1.DryRunAll).Body(template).Do(ctx)
	return fmt.Sprint(result.Warnings(), result.Error())
}
