package argocd

import (
	"path"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/secret"
)

// isHelmSecrets reports whether a scheme is one of helm-secrets, such as secrets or secrets+age-import.
func isHelmSecrets(scheme string) bool {
	return scheme == "secrets" || strings.HasPrefix(scheme, "secrets+")
}

// encryptedFile returns the SOPS file that an address of helm-secrets names, if it is one whose keys can be read.
func (p valuePaths) encryptedFile(name string) (deployer.Values, bool) {
	scheme, address, isURL := strings.Cut(p.variables.expand(name), "://")
	if !isURL || !isHelmSecrets(scheme) || scheme == "secrets+literal" {
		return deployer.Values{}, false
	}
	// The file may follow "KEY?" or "BACKEND!". A question mark with no key before it makes the file optional.
	start := strings.LastIndexAny(address, "?!") + 1
	before, local := address[:start], address[start:]
	// SOPS encrypts a file with any other extension as a whole.
	hasKeys := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(local))
	if !hasKeys || strings.Contains(local, "://") {
		return deployer.Values{}, false
	}
	file := p.local(local)
	file.Encrypted = true
	file.Optional = before == "?" || strings.HasSuffix(before, "??") || strings.HasSuffix(before, "!?")
	file.MayBeMounted = path.IsAbs(local)
	return file, true
}

// isFetchedByPlugin reports whether a values file has an address such as s3://bucket/values.yaml.
func (p valuePaths) isFetchedByPlugin(name string) bool {
	scheme, _, isURL := strings.Cut(p.variables.expand(name), "://")
	return isURL && scheme != "http" && scheme != "https" && !isHelmSecrets(scheme)
}

// pluginFiles names the values files that a plugin fetches, without what may be a login.
func (h *helmSpec) pluginFiles(paths valuePaths) string {
	var names []string
	for _, name := range h.ValueFiles {
		if paths.isFetchedByPlugin(name) {
			address, _, _ := strings.Cut(secret.DropCredentials(paths.variables.expand(name)), "?")
			names = append(names, address)
		}
	}
	return strings.Join(names, " and ")
}
