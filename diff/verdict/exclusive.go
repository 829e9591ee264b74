package verdict

import (
	"context"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// Some things can belong to one object only: a node port, a service address, being the default
// priority. A dry run neither frees them nor, for addresses, checks them.

// withoutExclusiveValues returns a copy of a manifest that does not collide with the object that it replaces.
func withoutExclusiveValues(desired, stored *manifest.Object) *manifest.Object {
	desired = desired.DeepCopy()
	switch manifest.KindOf(desired) {
	case manifest.Service:
		held := manifest.NodePorts(stored)
		for _, field := range manifest.NodePortFields(desired) {
			if port, ok := field.Value().(int64); ok && slices.Contains(held, port) {
				delete(field.Parent, field.Key)
			}
		}
	case manifest.PriorityClass:
		if stored.Object["globalDefault"] == true {
			delete(desired.Object, "globalDefault")
		}
	}
	return desired
}

// restoreExclusiveValues puts back into a dry run's result what withoutExclusiveValues took from the manifest.
func restoreExclusiveValues(created, desired *manifest.Object) {
	switch manifest.KindOf(desired) {
	case manifest.Service:
		wanted, got := manifest.NodePortFields(desired), manifest.NodePortFields(created)
		for i := range min(len(wanted), len(got)) {
			if port, _ := wanted[i].Value().(int64); port != 0 {
				got[i].Parent[got[i].Key] = port
			}
		}
	case manifest.PriorityClass:
		if desired.Object["globalDefault"] == true {
			created.Object["globalDefault"] = true
		}
	}
}

var ipAddresses = schema.GroupVersionResource{Group: "networking.k8s.io", Version: "v1", Resource: "ipaddresses"}

// checkAddresses returns the verdict on a new Service, rejected if it names an address which another one holds.
func (d dryRun) checkAddresses(ctx context.Context, v Verdict) Verdict {
	if manifest.KindOf(d.Head) != manifest.Service {
		return v
	}
	for _, fixed := range manifest.ClusterIPs(d.Head) {
		address, err := netip.ParseAddr(fixed)
		if err != nil {
			continue
		}
		holder, err := cluster.Get(ctx, d.server.Resource(ipAddresses), address.String())
		if err != nil {
			v = v.With(finding.Unverified.Note("", "Whether "+fixed+" is free could not be checked: ").Quoting(cluster.Explain(err)))
			continue
		}
		if holder == nil {
			continue
		}
		owner := manifest.Map(holder.Object, "spec", "parentRef")
		if owner["namespace"] != d.Head.GetNamespace() || owner["name"] != d.Head.GetName() {
			v.Action = Rejected
			v.Causes = []Cause{{Type: Taken, Field: "spec.clusterIP", Message: fixed + " is already allocated to another Service"}}
		}
	}
	return v
}
