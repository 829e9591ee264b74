package flux

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestACopyThatLeavesFilesOutGetsARemark(t *testing.T) {
	app := func(setting string) deployer.App {
		return appOf(t, "Kustomization shop spec: {path: ., sourceRef: {kind: ExternalArtifact, name: shop}}",
			"ArtifactGenerator all spec: {sources: [{alias: own, kind: GitRepository, name: flux-system}], "+
				"artifacts: [{name: shop, copy: [{from: '@own/apps/shop/**', to: '@artifact/', "+setting+"}]}]}")
	}
	testSettings(t, app, []settingTest{{"exclude: ['*.md']", "copies only some files"}})
}
