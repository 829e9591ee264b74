package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// Install stores a CRD as one that was established long ago: for two seconds after establishing
// one itself, the server delays every create.
func (c *Control) Install(encoded []byte, _ *bool) error {
	ctx := context.Background()
	var given v1.CustomResourceDefinition
	if err := json.Unmarshal(encoded, &given); err != nil {
		return err
	}
	longAgo := metav1.NewTime(time.Now().Add(-time.Hour))
	crd := &v1.CustomResourceDefinition{
		TypeMeta: given.TypeMeta,
		// The server caches a kind's handler by UID, so a new one takes effect at once.
		ObjectMeta: metav1.ObjectMeta{
			Name: given.Name, UID: uuid.NewUUID(), CreationTimestamp: longAgo, Generation: 1,
			Annotations: map[string]string{v1.KubeAPIApprovedAnnotation: "unapproved"},
		},
		Spec: given.Spec,
	}
	withoutWebhook(&crd.Spec)
	if err := keepStorageVersion(ctx, c.etcd, crd); err != nil {
		return err
	}
	v1.SetObjectDefaults_CustomResourceDefinition(crd)
	crd.Status.AcceptedNames = crd.Spec.Names
	crd.Status.Conditions = []v1.CustomResourceDefinitionCondition{
		{Type: v1.NamesAccepted, Status: v1.ConditionTrue, LastTransitionTime: longAgo, Reason: "NoConflicts",
			Message: "no conflicts found"},
		{Type: v1.Established, Status: v1.ConditionTrue, LastTransitionTime: longAgo},
	}
	var internal apiextensions.CustomResourceDefinition
	if err := v1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd.DeepCopy(), &internal, nil); err != nil {
		return err
	}
	if faults := validation.ValidateCustomResourceDefinition(ctx, &internal); len(faults) > 0 {
		return fmt.Errorf("%s: %s", faults[0].Field, faults[0].Type)
	}
	encoded, err := json.Marshal(crd)
	if err == nil {
		_, err = c.etcd.Put(ctx, crdPrefix+crd.Name, string(encoded))
	}
	return err
}

// withoutWebhook swaps a conversion webhook for a storage version that keeps every field,
// so that an object reads back whole in the version in which it was written.
func withoutWebhook(spec *v1.CustomResourceDefinitionSpec) {
	if spec.Conversion == nil || spec.Conversion.Strategy != v1.WebhookConverter {
		return
	}
	spec.Conversion = nil
	for i := range spec.Versions {
		spec.Versions[i].Storage = false
	}
	spec.Versions = append(spec.Versions, v1.CustomResourceDefinitionVersion{
		Name:    "diffbot-storage",
		Storage: true,
		Schema:  &v1.CustomResourceValidation{OpenAPIV3Schema: &v1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
	})
}

// keepStorageVersion adds, unserved, the version in which the definition that crd replaces stored
// its objects. Without it they could not be read.
func keepStorageVersion(ctx context.Context, etcd *clientv3.Client, crd *v1.CustomResourceDefinition) error {
	found, err := etcd.Get(ctx, crdPrefix+crd.Name)
	var old v1.CustomResourceDefinition
	if err != nil || len(found.Kvs) == 0 || json.Unmarshal(found.Kvs[0].Value, &old) != nil {
		return err
	}
	for _, version := range old.Spec.Versions {
		same := func(v v1.CustomResourceDefinitionVersion) bool { return v.Name == version.Name }
		if version.Storage && !slices.ContainsFunc(crd.Spec.Versions, same) {
			version.Served, version.Storage = false, false
			crd.Spec.Versions = append(crd.Spec.Versions, version)
		}
	}
	return nil
}
