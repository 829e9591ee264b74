package acceptance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/filetest"
)

const (
	claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
`
	settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n"
)

// published has the claim in version 1.0.0, and lacks it in 1.0.1.
const published = `-- old/Chart.yaml --
{apiVersion: v2, name: db, version: 1.0.0}
-- old/templates/all.yaml --
` + settings + "---\n" + claim + `-- new/Chart.yaml --
{apiVersion: v2, name: db, version: 1.0.1}
-- new/templates/all.yaml --
` + settings

// bumps are ways to go from one of those versions to the other, each of which looks routine in Git.
var bumps = []string{`-- SIDE/db/kustomization.yaml --
{namespace: shop, resources: [all.yaml]}
-- SIDE/db/all.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts}
spec: {interval: 1h, url: "http://HOST/charts"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db}
spec: {interval: 1h, chart: {spec: {chart: db, version: VERSION, sourceRef: {kind: HelmRepository, name: charts}}}}
`, `-- SIDE/db/kustomization.yaml --
{namespace: shop, resources: [all.yaml]}
-- SIDE/db/all.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: db}
spec: {interval: 1h, url: "oci://HOST/charts/db", insecure: true, ref: {tag: VERSION}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db}
spec: {interval: 1h, chartRef: {kind: OCIRepository, name: db}}
`, `-- SIDE/db/kustomization.yaml --
{namespace: shop, resources: ["http://HOST/files/VERSION.yaml"]}
`}

// TestAnOutageNeverPassesTheGate hides the delete of a claim behind a download. Whatever goes wrong in a run,
// it either sees the delete or says that it could not look.
func TestAnOutageNeverPassesTheGate(t *testing.T) {
	runner := NewRunner(t)
	origin := publishBothVersions(t)
	random := rand.New(rand.NewPCG(21, 1))
	for i, bump := range bumps {
		for _, fault := range []string{"none", "refusal", "cut", "silence", "time-out", "kills"} {
			t.Run(fmt.Sprint(i, "/", fault), func(t *testing.T) {
				goodAnswers := random.Int64N(2)
				status := []int{http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable}[random.IntN(3)]
				var requests atomic.Int64
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					switch isDown := requests.Add(1) > goodAnswers; {
					case isDown && fault == "refusal":
						w.Header().Set("Retry-After", "0")
						w.WriteHeader(status)
					case isDown && fault == "cut":
						w.Header().Set("Content-Length", "1000")
					case isDown && fault == "silence":
						<-r.Context().Done()
					default:
						origin.ServeHTTP(w, r)
					}
				}))
				defer server.Close()
				checkout := unpackBump(t, bump, server.Listener.Addr().String())
				flags := []string{"--fail-on", "fails,data-loss,unchecked"}
				switch fault {
				case "silence":
					flags = append(flags, "--timeout=700ms")
				case "time-out":
					flags = append(flags, fmt.Sprintf("--timeout=%dms", 1+random.IntN(300)))
				case "kills":
					killWorkers(t, random.IntN(2))
				}
				got := runner.Diff(t, checkout, flags...)
				allowed := []diff.Outcome{diff.OutcomeRisky, diff.OutcomeUnchecked}
				if fault == "none" {
					allowed = allowed[:1]
				}
				if got.Status == 0 || !slices.Contains(allowed, got.Report.Outcome) {
					t.Errorf("exit status %d with the outcome %s:\n%s", got.Status, got.Report.Outcome, got.Stdout)
				}
			})
		}
	}
}

func publishBothVersions(t *testing.T) http.Handler {
	charts := serveCharts(t)
	dir := t.TempDir()
	filetest.Write(t, dir, published)
	charts.publish(t, dir)
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: charts.address}))
	routes.Handle("/files/", http.FileServerFS(filetest.FS(
		"-- files/1.0.0.yaml --\n"+settings+"---\n"+claim+"-- files/1.0.1.yaml --\n"+settings)))
	return routes
}

func unpackBump(t *testing.T, bump, host string) Checkout {
	archive := "-- want --\nmodes sandbox\nrepository\n"
	for side, version := range map[string]string{"base": "1.0.0", "head": "1.0.1"} {
		archive += strings.NewReplacer("SIDE", side, "VERSION", version, "HOST", host).Replace(bump)
	}
	return Case{Name: t.Name(), Archive: archive}.Unpack(t)
}

// killWorkers kills the workers that this process starts, but for the first few, until the test ends.
func killWorkers(t *testing.T, spare int) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		t.Skip("this system does not list a process's children")
	}
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func(ctx context.Context) {
		defer close(done)
		seen := map[int]bool{}
		for ctx.Err() == nil {
			for _, pid := range ownWorkers() {
				if !seen[pid] && len(seen) >= spare {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
				seen[pid] = true
			}
			time.Sleep(2 * time.Millisecond)
		}
	}(t.Context())
}

func ownWorkers() []int {
	var workers []int
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			command, _ := os.ReadFile("/proc/" + child + "/cmdline")
			if pid, err := strconv.Atoi(child); err == nil && strings.HasPrefix(string(command), "diffbot-worker-") {
				workers = append(workers, pid)
			}
		}
	}
	return workers
}
