package flux

import (
	"context"
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

const ownURL = "https://example.com/acme/fleet"

// A repository is an environment of some objects and files. An object whose name starts with "gone" is missing.
type repository struct {
	objects []*manifest.Manifest
	files   string
}

func (r repository) Find(_ context.Context, id manifest.ID) (*manifest.Manifest, error) {
	for _, m := range r.objects {
		if m.ID() == id {
			return m, nil
		}
	}
	if strings.HasPrefix(id.Name, "gone") {
		return nil, deployer.ErrMissing
	}
	return nil, deployer.ErrNotInRepository
}

func (r repository) List(_ context.Context, kind schema.GroupKind, _ string) []*manifest.Manifest {
	var found []*manifest.Manifest
	for _, m := range r.objects {
		if m.ID().GroupKind == kind {
			found = append(found, m)
		}
	}
	return found
}

func (repository) Git(_ context.Context, url string, revision deployer.Revision, _ string) fetch.Ref {
	if url == ownURL {
		url = ""
	}
	if url == "" && revision.Branch != "" {
		return fetch.Ref{}
	}
	return fetch.Ref{Kind: fetch.Git, URL: url, Revision: revision.Branch + revision.Pinned + revision.Name, Version: revision.Range}
}

func (r repository) Open(context.Context, fetch.Ref) (fs.FS, error) { return filetest.FS(r.files), nil }

func (repository) Clusters() []deployer.Cluster { return nil }

var apiVersions = map[string]string{
	"Kustomization":     kustomizeGroup + "/v1",
	"GitRepository":     sourceGroup + "/v1",
	"OCIRepository":     sourceGroup + "/v1",
	"HelmRepository":    sourceGroup + "/v1",
	"HelmRelease":       helmReleaseKind.Group + "/v2",
	"HelmChart":         sourceGroup + "/v1",
	"Bucket":            sourceGroup + "/v1",
	"ArtifactGenerator": artifactGeneratorKind.Group + "/v1beta1",
	"FluxInstance":      operatorGroup + "/v1",
	"ResourceSet":       operatorGroup + "/v1",
	"Deployment":        "apps/v1",
	"ConfigMap":         "v1",
	"Secret":            "v1",
}

// brief reads "KIND NAME FIELDS" into an object of the namespace flux-system.
func brief(t *testing.T, line string) *manifest.Manifest {
	t.Helper()
	words := strings.SplitN(line, " ", 3)
	text := "{apiVersion: " + apiVersions[words[0]] + ", kind: " + words[0] + ", " + words[2] + "}"
	if !strings.Contains(text, "metadata:") {
		text = "{metadata: {name: unnamed}, " + text[1:]
	}
	objects, err := manifest.Decode([]byte(strings.Replace(text, "metadata: {labels", "metadata: {name: unnamed, labels", 1)))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	objects[0].SetName(words[1])
	objects[0].SetNamespace("flux-system")
	return &manifest.Manifest{Object: objects[0]}
}

const fleetFiles = `
-- apps/shop/kustomization.yaml --
resources: [../base]
-- apps/base/web.yaml --
-- apps/vendored/kustomization.yaml --
resources: [../../vendor/lib]
`

// appOf returns what the first of some objects deploys.
func appOf(t *testing.T, lines ...string) deployer.App {
	t.Helper()
	env := repository{files: fleetFiles}
	for _, line := range lines {
		env.objects = append(env.objects, brief(t, line))
	}
	return Tool{}.App(t.Context(), env.objects[0], env)
}

// shopWith returns a Kustomization of this repository with more settings.
func shopWith(settings string) string {
	return "Kustomization shop spec: {path: ./apps/shop, sourceRef: {kind: GitRepository, name: flux-system}, " + settings + "}"
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A settingTest says what a setting adds to the JSON of an app.
type settingTest struct{ setting, want string }

func testSettings(t *testing.T, app func(setting string) deployer.App, tests []settingTest) {
	t.Helper()
	without := asJSON(t, app(""))
	for _, test := range tests {
		if strings.Contains(without, test.want) {
			t.Errorf("%s holds without %s", test.want, test.setting)
		}
		if got := asJSON(t, app(test.setting)); !strings.Contains(got, test.want) {
			t.Errorf("%s: want %s in %s", test.setting, test.want, got)
		}
	}
}
