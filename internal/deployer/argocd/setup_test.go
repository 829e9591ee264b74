package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/worker"
)

const (
	here  = "repoURL: 'https://git.test/fleet'"
	local = "destination: {server: 'https://kubernetes.default.svc', namespace: shop}"
)

// A repository is an environment in memory. Nothing outside it can be opened.
type repository struct {
	// files is a txtar archive, and objects is YAML.
	files, objects string
	clusters       []deployer.Cluster
}

func (r repository) Find(ctx context.Context, id manifest.ID) (*manifest.Manifest, error) {
	for _, m := range r.List(ctx, id.GroupKind, "") {
		if m.GetName() == id.Name && (id.Namespace == "" || m.GetNamespace() == "" || m.GetNamespace() == id.Namespace) {
			return m, nil
		}
	}
	return nil, deployer.ErrNotInRepository
}

func (r repository) List(_ context.Context, kind schema.GroupKind, _ string) []*manifest.Manifest {
	all, err := manifest.Read("objects.yaml", []byte(r.objects))
	if err != nil {
		panic(err)
	}
	var found []*manifest.Manifest
	for _, m := range all {
		if m.ID().GroupKind == kind {
			found = append(found, m)
		}
	}
	return found
}

func (repository) Git(_ context.Context, url string, revision deployer.Revision, _ string) fetch.Ref {
	if url == "https://git.test/fleet" && revision.Pinned == "" {
		return fetch.Ref{}
	}
	return fetch.Ref{Kind: fetch.Git, URL: url, Revision: revision.Name + revision.Pinned, Version: revision.Range}
}

func (r repository) Open(_ context.Context, ref fetch.Ref) (fs.FS, error) {
	if ref != (fetch.Ref{}) {
		return nil, errors.New("HTTP 404")
	}
	return filetest.FS(r.files), nil
}

func (r repository) Clusters() []deployer.Cluster { return r.clusters }

func (r repository) app(t *testing.T, workers *worker.Pool, kind, metadata, spec string) deployer.App {
	t.Helper()
	metadata = "metadata: {namespace: argocd, " + metadata + "}"
	deployer := parse(t, "{apiVersion: argoproj.io/v1alpha1, kind: "+kind+", "+metadata+", spec: {"+spec+"}}")
	return Tool{Workers: workers}.App(t.Context(), deployer, r)
}

func (r repository) application(t *testing.T, spec string) deployer.App {
	t.Helper()
	return r.app(t, nil, "Application", "name: web", spec)
}

func parse(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	found, err := manifest.Read("argocd/all.yaml", []byte("# One object.\n"+text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return found[0]
}

// object takes a type such as "apps/v1 Deployment".
func object(t *testing.T, typeName, namespace, annotations string) *manifest.Object {
	t.Helper()
	version, kind, _ := strings.Cut(typeName, " ")
	metadata := "{name: a, namespace: '" + namespace + "', annotations: {" + annotations + "}}"
	return parse(t, "{apiVersion: "+version+", kind: "+kind+", metadata: "+metadata+"}").Object
}

func configMap(name, data string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: argocd}, data: {" + data + "}}\n"
}

func clusterSecret(name, labels string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {argocd.argoproj.io/secret-type: cluster, " + labels + "}, " +
		"annotations: {kubectl.kubernetes.io/last-applied-configuration: CANARY}}, " +
		"stringData: {name: '" + name + "', server: 'https://" + name + ".test/', config: CANARY}}\n"
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if toJSON(t, got) != toJSON(t, want) {
		t.Errorf("%s:\n got %s\nwant %s", what, toJSON(t, got), toJSON(t, want))
	}
}

// says checks that a text holds another, or is empty if that one is.
func says(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
