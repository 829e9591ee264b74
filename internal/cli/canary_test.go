package cli

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/predict"
)

// A canary is a secret in the forms that a position can ask for.
type canary struct{ plain, encoded, digits string }

func newCanary(random *rand.Rand) canary {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	plain := []byte("x")
	for range 7 + random.IntN(30) {
		plain = append(plain, letters[random.IntN(len(letters))])
	}
	return canary{string(plain), base64.StdEncoding.EncodeToString(plain), fmt.Sprint(1e8 + random.IntN(9e8))}
}

// plant returns the files of a position, as an archive under a folder.
func (c canary) plant(position, dir string) string {
	if !strings.HasPrefix(position, "==") {
		position = "== a.yaml ==\n" + position
	}
	return strings.NewReplacer("PLAIN", c.plain, "BASE64", c.encoded, "DIGITS", c.digits, "== ", "-- "+dir+"/", " ==", " --").Replace(position)
}

// foundIn also finds the start of a secret, as a clipped message would hold it.
func (c canary) foundIn(output string) bool {
	forms := []string{c.plain, c.encoded, c.digits, base64.StdEncoding.EncodeToString([]byte(c.digits))}
	return slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(output, form[:7]) })
}

// reused is a sandbox that outlives the run that it is handed to.
type reused struct{ predict.Server }

func (reused) Stop() {}

// Each position is added, edited and removed, with a random secret, mode, format and view.
func TestNoOutputHoldsASecret(t *testing.T) {
	positions, err := txtar.ParseFile("testdata/secret-positions.txtar")
	if err != nil {
		t.Fatal(err)
	}
	cluster, sandbox := startCluster(t), startCluster(t)
	sandboxes := predict.Sandboxes{Versions: []string{"1.37"}, Start: func(ctx context.Context, _ string) (predict.Server, error) {
		return reused{sandbox.Server}, sandbox.Reset(ctx)
	}}
	for seed, position := range positions.Files {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		for _, change := range []string{"added", "edited", "removed"} {
			t.Run(position.Name+" "+change, func(t *testing.T) {
				was, now := newCanary(random), newCanary(random)
				base, head := was.plant(string(position.Data), "base"), now.plant(string(position.Data), "head")
				switch change {
				case "added":
					base = "-- base/a.yaml --\n"
				case "removed":
					head = "-- head/a.yaml --\n"
				}
				t.Chdir(t.TempDir())
				filetest.Write(t, ".", base+head+"-- .diffbot.yaml --\nmask: [{fields: [data.masked, spec.externalName]}]\n-- kubeconfig --\n"+string(cluster.Kubeconfig("")))

				modeName := diff.ModeSandbox
				if deploy(t, cluster, []apply.Strategy{clustertest.ServerSide, {Method: apply.ClientSide}}[random.IntN(2)]) {
					modeName = pick(config.Modes...)
				}
				var output strings.Builder
				args := []string{"diff", "head", "--base-dir=base", "--kubeconfig=kubeconfig", "--mode", modeName, "-o", pick("text", "markdown", "json"), "--recreate-view", pick("compact", "full")}
				status := Run(t.Context(), args, Env{Stdout: &output, Stderr: &output, Getenv: os.Getenv, Sandboxes: sandboxes})
				// A run that shows nothing would pass for the wrong reason.
				silent := status == 0 && !strings.Contains(output.String(), "does not build")
				if silent || was.foundIn(output.String()) || now.foundIn(output.String()) {
					t.Errorf("with the secrets %v and %v, %v exits with %d:\n%s", was, now, args, status, &output)
				}
			})
		}
	}
}

func startCluster(t *testing.T) *clustertest.Cluster {
	cluster, err := clustertest.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return cluster
}

// deploy reports whether the cluster took the base, and so can be compared with.
func deploy(t *testing.T, cluster *clustertest.Cluster, strategy apply.Strategy) bool {
	if err := cluster.Reset(t.Context()); err != nil {
		t.Fatal(err)
	}
	manifests, readErr := os.ReadFile("base/a.yaml")
	objects, decodeErr := manifest.Decode(manifests)
	return readErr == nil && decodeErr == nil && cluster.Apply(t.Context(), strategy, objects...) == nil
}
