package flux

import (
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/helm"
)

// ownershipSpec is the part of a HelmRelease that says how it takes over, replaces and gives up objects.
type ownershipSpec struct {
	Install struct {
		DisableTakeOwnership bool `json:"disableTakeOwnership"`
	} `json:"install"`
	Upgrade struct {
		DisableTakeOwnership bool `json:"disableTakeOwnership"`
		Force                bool `json:"force"`
		Strategy             struct {
			Name string `json:"name"`
		} `json:"strategy"`
		Remediation struct {
			Retries              int    `json:"retries"`
			RemediateLastFailure bool   `json:"remediateLastFailure"`
			Strategy             string `json:"strategy"`
		} `json:"remediation"`
	} `json:"upgrade"`
}

func ownership(release *manifest.Object, chart *deployer.Chart) helm.Ownership {
	// A field of the wrong type is reported where the server judges the HelmRelease.
	spec, _ := decodeSpec[ownershipSpec](release)
	remediation := spec.Upgrade.Remediation
	remediates := spec.Upgrade.Strategy.Name != "RetryOnFailure" && (remediation.Retries != 0 || remediation.RemediateLastFailure)
	return helm.Ownership{
		Release:             chart.Release,
		Namespace:           chart.Namespace,
		InstallNeedsOwner:   spec.Install.DisableTakeOwnership,
		UpgradeNeedsOwner:   spec.Upgrade.DisableTakeOwnership,
		UninstallsOnFailure: remediates && remediation.Strategy == "uninstall",
		Force:               spec.Upgrade.Force,
	}
}

// owning returns the sync with a release's ownership settings.
func (s releaseSync) owning(own helm.Ownership) releaseSync {
	s.Ownership = own
	return s
}
