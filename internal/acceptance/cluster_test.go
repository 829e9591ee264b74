package acceptance

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/filetest"
)

// A userCluster plays the user's cluster, which kubectl deploys to.
type userCluster struct {
	*clustertest.Cluster
	// env has kubectl on its PATH, and a kubeconfig with every right.
	env []string
}

// kuberc turns off the validation that needs OpenAPI documents, which the server does not serve.
const kuberc = `
-- kuberc --
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
defaults:
- {command: apply, options: [{name: validate, default: "false"}]}
- {command: create, options: [{name: validate, default: "false"}]}
`

func startCluster(t *testing.T) userCluster {
	// go.mod names kubectl as a tool, so Go builds it once and keeps it.
	kubectl, err := exec.CommandContext(t.Context(), "go", "tool", "-n", "kubectl").Output()
	if err != nil {
		t.Fatalf("building kubectl: %v", err)
	}
	cluster, err := clustertest.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	home := t.TempDir()
	filetest.Write(t, home, kuberc+"-- kubeconfig --\n"+string(cluster.Kubeconfig("")))
	return userCluster{cluster, []string{
		"PATH=" + filepath.Dir(strings.TrimSpace(string(kubectl))) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"KUBECONFIG=" + filepath.Join(home, "kubeconfig"),
		"KUBERC=" + filepath.Join(home, "kuberc"),
	}}
}

// deploy empties the cluster, applies a case's base, and runs its live.sh.
func (c userCluster) deploy(t *testing.T, checkout Checkout) {
	if err := c.Empty(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.addDefaultServiceAccounts(t)
	apply := "kubectl " + strings.Join(checkout.Want.DeployedBy, " ") + " -k base"
	err := c.shell(t, checkout, apply)
	c.addDefaultServiceAccounts(t)
	// A custom resource has to wait for its CRD, and a Pod for its ServiceAccount.
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
		err = c.shell(t, checkout, apply)
	}
	if err := errors.Join(err, c.shell(t, checkout, "[ ! -f live.sh ] || . ./live.sh"), c.Settle(t.Context())); err != nil {
		t.Fatal(err)
	}
}

func (c userCluster) shell(t *testing.T, checkout Checkout, script string) error {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = checkout.Root
	// kubectl keeps the server's kinds under its home, and those of one case are not the next one's.
	cmd.Env = append(slices.Clone(c.env), "HOME="+checkout.Root)
	if output, err := cmd.CombinedOutput(); err != nil {
		return errors.New(script + ": " + string(output))
	}
	return nil
}

func (c userCluster) addDefaultServiceAccounts(t *testing.T) {
	namespaces, err := c.Client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, namespace := range namespaces.Items {
		if err := c.AddDefaultServiceAccount(t.Context(), namespace.GetName()); err != nil {
			t.Fatal(err)
		}
	}
}

// watched returns a kubeconfig file through which any request that a mode must not send fails the test.
func (c userCluster) watched(t *testing.T, mode string) string {
	kubeconfig := c.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reads := r.Method == http.MethodGet || strings.Contains(r.URL.Path, "/selfsubject")
		if !reads && (mode != diff.ModeLive || !isDryRun(r)) {
			t.Errorf("it wrote to the cluster: %s %s", r.Method, r.URL)
		}
		next.ServeHTTP(w, r)
	})
	file := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(file, kubeconfig, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func isDryRun(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if r.Method != http.MethodDelete || len(body) == 0 {
		return r.URL.Query().Get("dryRun") == metav1.DryRunAll
	}
	// A delete that has a body takes its options from the body alone.
	var options metav1.DeleteOptions
	return json.Unmarshal(body, &options) == nil && slices.Contains(options.DryRun, metav1.DryRunAll)
}
