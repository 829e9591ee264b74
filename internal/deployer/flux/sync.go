package flux

import (
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A kustomizationSync is how kustomize-controller applies the objects of one Kustomization.
type kustomizationSync struct {
	Name, Namespace string
	Force, Decrypts bool
	NoPrune, Orphan string
	Ignore          []kustomizev1.IgnoreRule
	ServiceAccount  manifest.ID
}

func newKustomizationSync(id manifest.ID, spec kustomizev1.KustomizationSpec) (kustomizationSync, error) {
	s := kustomizationSync{Name: id.Name, Namespace: id.Namespace, Force: spec.Force, Decrypts: spec.Decryption != nil, Ignore: spec.Ignore}
	s.ServiceAccount = impersonated(id, spec.ServiceAccountName, spec.KubeConfig)
	if !spec.Prune {
		s.NoPrune = "Flux is not set to prune"
	}
	switch deletion := (kustomizev1.Kustomization{Spec: spec}).GetDeletionPolicy(); {
	case spec.Suspend:
		s.Orphan = "Flux deletes nothing with a suspended Kustomization"
	case deletion == kustomizev1.DeletionPolicyOrphan:
		s.Orphan = "its Kustomization has the deletion policy Orphan"
	case deletion == kustomizev1.DeletionPolicyMirrorPrune:
		s.Orphan = s.NoPrune
	}
	return s, validateDriftRules(spec.Ignore)
}

// impersonated returns the ServiceAccount as which a controller applies, or the zero value.
// It leaves out those whose bindings are seldom in the repository: Flux's own, and those of a remote cluster.
func impersonated(deployer manifest.ID, name string, remote *meta.KubeConfigReference) manifest.ID {
	isFluxOwn := name == kustomizeController || name == helmController || name == "flux-operator"
	isUnknown := name == "" || deployer.Namespace == "" || manifest.HasVariable(name+deployer.Namespace)
	if isFluxOwn || isUnknown || destination(remote) != "" {
		return manifest.ID{}
	}
	id := manifest.ID{Namespace: deployer.Namespace, Name: name}
	id.Kind = "ServiceAccount"
	return id
}

const kustomizationFails = "Flux applies nothing else of it but Namespaces and CRDs, prunes nothing, and holds back what depends on it."

// Policy returns what kustomize-controller does with an object.
func (s kustomizationSync) Policy(o *manifest.Object) deployer.Policy {
	policy := deployer.Policy{
		Apply: deployer.ApplyPolicy{
			Strategy:         apply.Strategy{Method: apply.ServerSide, Manager: apply.Flux},
			ForceAdvice:      forceAdvice,
			OnFailure:        kustomizationFails,
			SkipStored:       map[string]string{kustomizeGroup + "/reconcile": "disabled", kustomizeGroup + "/ssa": "Ignore"},
			DryRunsFirst:     true,
			ServiceAccount:   s.ServiceAccount,
			Typed:            true,
			AdoptsClientSide: !says(o, "ssa", "Merge"),
		},
		Prune: deployer.PrunePolicy{
			Disabled:    s.NoPrune,
			Orphan:      s.Orphan,
			OwnerLabels: map[string]string{kustomizeGroup + "/name": s.Name},
		},
		Compare: deployer.ComparePolicy{
			Tracking:                 apply.FluxTracking,
			IgnoreDifferences:        ignoredFields(s.Ignore, o),
			RespectIgnoreDifferences: true,
		},
	}
	if s.Namespace != "" {
		policy.Prune.OwnerLabels[kustomizeGroup+"/namespace"] = s.Namespace
	}
	if s.Force {
		policy.Apply.Force = deployer.ForceInvalid
	}
	if !s.Decrypts && isEncryptedSecret(o) && !says(o, "decrypt", "disabled") {
		policy.Apply.Reject = "it is encrypted with SOPS, and its Flux Kustomization has no spec.decryption"
	}
	return Tool{}.Annotated(o, policy)
}

// Annotated adds what an object's own labels and annotations tell kustomize-controller.
func (Tool) Annotated(o *manifest.Object, policy deployer.Policy) deployer.Policy {
	if says(o, "force", "enabled") {
		policy.Apply.Force = max(policy.Apply.Force, deployer.ForceInvalid)
		policy.Apply.ForceAnnotation = true
	}
	if says(o, "ssa", "IfNotPresent") {
		policy.Apply.CreateOnly = "Flux only creates it and never updates it"
	}
	if says(o, "reconcile", "disabled") || says(o, "ssa", "Ignore") {
		policy.Apply.Skip = "Flux is told to skip it"
		policy.Prune.Disabled = policy.Apply.Skip
		policy.Prune.Orphan = policy.Apply.Skip
	}
	if says(o, "prune", "disabled") {
		policy.Prune.Disabled = "Flux is told not to prune it"
		policy.Prune.Orphan = policy.Prune.Disabled
	}
	return policy
}

// says reports whether an object has one of kustomize-controller's settings, as a label or an annotation.
func says(o *manifest.Object, setting, value string) bool {
	key := kustomizeGroup + "/" + setting
	return strings.EqualFold(manifest.String(o.Object, "metadata", "labels", key), value) ||
		strings.EqualFold(manifest.String(o.Object, "metadata", "annotations", key), value)
}

// isEncryptedSecret reports whether a Secret's own manifest went through SOPS. The build drops the sops block, so this goes
// by the values. A Secret that is generated from an encrypted file is applied as it is, with SOPS's metadata among its data.
func isEncryptedSecret(o *manifest.Object) bool {
	if manifest.KindOf(o) != manifest.Secret {
		return false
	}
	encrypted := o.Object["sops"] != nil
	for _, field := range []string{"data", "stringData"} {
		for key := range manifest.Map(o.Object, field) {
			if strings.HasPrefix(key, "sops_") {
				return false
			}
			text, _ := manifest.DataValue(o, key)
			encrypted = encrypted || secret.IsCiphertext(text)
		}
	}
	return encrypted
}

// forceAdvice never suggests spec.force, under which any invalid edit deletes any object of the Kustomization.
const forceAdvice = "To have Flux recreate it, annotate this one object with " + kustomizeGroup + "/force: enabled, and remove that afterwards."

func suspendedRemark(kind string) string {
	return "Its " + kind + " is suspended, so nothing happens until that is resumed."
}
