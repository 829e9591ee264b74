package sandbox

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	scheduling "k8s.io/kubernetes/pkg/apis/scheduling/v1"
)

const serviceRangeV6 = "fd00::/108"

// ranges holds, by key, what the allocators of Services need. The controllers that would write it are off.
var ranges = map[string]string{
	registry + "ranges/servicenodeports": `{"apiVersion":"v1","kind":"RangeAllocation","range":"30000-32767"}`,
	// The real cluster's range is unknown, so any pinned IPv4 address has to fit. With several ranges
	// a dry run checks only one of them.
	registry + "servicecidrs/kubernetes": `{"apiVersion":"networking.k8s.io/v1","kind":"ServiceCIDR","metadata":{"name":"kubernetes"},
		"spec":{"cidrs":["0.0.0.0/0","` + serviceRangeV6 + `"]}}`,
}

func storeRanges(ctx context.Context, etcd *clientv3.Client) error {
	for key, value := range ranges {
		if _, err := etcd.Put(ctx, key, value); err != nil {
			return err
		}
	}
	return nil
}

// createInitialObjects creates what every cluster has, and waits until a Service can be created too.
func createInitialObjects(ctx context.Context, client kubernetes.Interface) error {
	for _, name := range []string{"default", "kube-system", "kube-public", "kube-node-lease"} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if _, err := client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	for _, class := range scheduling.SystemPriorityClasses() {
		if _, err := client.SchedulingV1().PriorityClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return poll(ctx, requestInterval, startLimit, func(ctx context.Context) bool { return allocatesAddresses(ctx, client) })
}

// allocatesAddresses asks, since the allocators start in the background and tell nobody.
func allocatesAddresses(ctx context.Context, client kubernetes.Interface) bool {
	probe := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "probe"},
		Spec: corev1.ServiceSpec{
			Ports:          []corev1.ServicePort{{Port: 80}},
			IPFamilyPolicy: new(corev1.IPFamilyPolicyRequireDualStack),
		},
	}
	_, err := client.CoreV1().Services("default").Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err == nil
}
