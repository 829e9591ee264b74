package flux

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestPolicy(t *testing.T) {
	const (
		plain     = "ConfigMap web data: {}"
		encrypted = "Secret login stringData: {a: 'ENC[AES256_GCM,data:eA==]'}"
	)
	labelled := func(label string) string {
		return "ConfigMap web metadata: {labels: {" + kustomizeGroup + "/" + label + "}}"
	}
	for _, test := range []struct{ settings, object, want string }{
		{"prune: true", plain, ""},
		{"prune: false", plain, "no-prune orphan"},
		{"prune: false, deletionPolicy: WaitForTermination", plain, "no-prune"},
		{"prune: true, deletionPolicy: Orphan", plain, "orphan"},
		{"prune: true, deletionPolicy: Delete, suspend: true", plain, "orphan"},
		{"prune: true, force: true", plain, "force"},
		{"prune: true", labelled("force: Enabled"), "force"},
		{"prune: true", labelled("prune: disabled"), "no-prune orphan"},
		{"prune: true", labelled("reconcile: disabled"), "no-prune orphan skip"},
		{"prune: true", labelled("ssa: Ignore"), "no-prune orphan skip"},
		{"prune: true", labelled("ssa: IfNotPresent"), "create-only"},
		{"prune: true", encrypted, "reject"},
		{"prune: true", "Secret login data: {a: RU5DW0FFUzI1Nl9HQ00sZGF0YTplQT09XQ==}", "reject"},
		{"prune: true", "Secret generated stringData: {a: 'ENC[AES256_GCM,data:eA==]', sops_mac: x}", ""},
		{"prune: true, decryption: {provider: sops}", encrypted, ""},
	} {
		policy := appOf(t, shopWith(test.settings)).Sync.Policy(brief(t, test.object).Object)
		holds := map[string]bool{
			"create-only": policy.Apply.CreateOnly != "", "force": policy.Apply.Force == deployer.ForceInvalid, "no-prune": policy.Prune.Disabled != "",
			"orphan": policy.Prune.Orphan != "", "reject": policy.Apply.Reject != "", "skip": policy.Apply.Skip != "",
		}
		maps.DeleteFunc(holds, func(_ string, held bool) bool { return !held })
		if got := strings.Join(slices.Sorted(maps.Keys(holds)), " "); got != test.want {
			t.Errorf("%s, %s: got %q, want %q", test.settings, test.object, got, test.want)
		}
	}
}

func TestFluxOwnServiceAccountsAreNotChecked(t *testing.T) {
	for _, name := range []string{"kustomize-controller", "helm-controller", "flux-operator"} {
		if got := appOf(t, shopWith("serviceAccountName: "+name)).Sync.(kustomizationSync).ServiceAccount; got.Name != "" {
			t.Errorf("got %s", got)
		}
	}
}

func TestAnnotationsThatLiftADefault(t *testing.T) {
	sync := appOf(t, shopWith("")).Sync
	policyWith := func(annotation string) deployer.Policy {
		metadata := "metadata: {name: a, annotations: {" + kustomizeGroup + "/" + annotation + "}}"
		return sync.Policy(brief(t, "Secret a "+metadata+", stringData: {a: 'ENC[AES256_GCM,data:eA==]'}").Object)
	}
	merged, undecrypted := policyWith("ssa: Merge").Apply, policyWith("decrypt: disabled").Apply
	if merged.AdoptsClientSide || !undecrypted.AdoptsClientSide {
		t.Error("ssa: Merge does not decide whether kubectl's fields are taken over")
	}
	if undecrypted.Reject != "" || merged.Reject == "" {
		t.Error("decrypt: disabled does not decide whether ciphertext is refused")
	}
}
