package predict

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// vaultPathAnnotation lets argocd-vault-plugin fill in any <key> of an object.
const vaultPathAnnotation = "avp.kubernetes.io/path"

var (
	// vaultReference is a placeholder of argocd-vault-plugin or of vals.
	vaultReference = regexp.MustCompile(`<path:[^#>]+#[^>]+>|\bref\+[a-z\d]+://`)
	vaultKey       = regexp.MustCompile(`<[^<>\n]+>`)
	// webhookReference is Bank-Vaults'. Its webhook leaves a workload as it is, and fills in the running process.
	webhookReference = regexp.MustCompile(`(?:^|>>|\$\{)vault:[^#\s]+#`)
)

// isVaultPlaceholder reports whether a text of a manifest is replaced on its way into the cluster.
func isVaultPlaceholder(m *manifest.Object) func(string) bool {
	takesKeys := manifest.String(m.Object, "metadata", "annotations", vaultPathAnnotation) != ""
	isSecret := manifest.KindOf(m) == manifest.Secret
	isWorkload := workload.Template(m) != nil
	return func(text string) bool {
		if isSecret {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				text = string(decoded)
			}
		}
		if takesKeys && vaultKey.MatchString(text) {
			return true
		}
		mayRefer := strings.Contains(text, "#") || strings.Contains(text, "ref+")
		if !mayRefer {
			return false
		}
		return vaultReference.MatchString(text) || !isWorkload && webhookReference.MatchString(text)
	}
}

// usesVault reports whether the cluster has a secret where a manifest has a placeholder.
func usesVault(m *manifest.Manifest) bool {
	return manifest.KindOf(m.Object) != manifest.CRD && manifest.Holds(m.Object.Object, isVaultPlaceholder(m.Object))
}
