package predict_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/clustertest"
)

func twoConfigMaps(value string) string {
	return fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: fine}, data: {a: %[1]s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: troubled}, data: {a: %[1]s}}`, value)
}

func answer(code int, reason metav1.StatusReason, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
		})
	}
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestFaultsOfOneObject(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a server that fails")
	}
	deploy(t, clustertest.ServerSide, twoConfigMaps("old"))
	const always = 1000
	for name, c := range map[string]struct {
		fault     http.HandlerFunc
		times     int
		wantError string
	}{
		"a passing 429":                    {answer(429, metav1.StatusReasonTooManyRequests, "slow down"), 3, ""},
		"a passing 503":                    {answer(503, metav1.StatusReasonServiceUnavailable, "restarting"), 2, ""},
		"a connection that drops once":     {drop, 2, ""},
		"a lasting 503":                    {answer(503, metav1.StatusReasonServiceUnavailable, "restarting"), always, "restarting"},
		"a connection that keeps dropping": {drop, always, "the connection was dropped"},
		"an expired token":                 {answer(401, metav1.StatusReasonUnauthorized, "Unauthorized"), always, "the token is wrong or has expired"},
		"a webhook without dry runs":       {answer(400, metav1.StatusReasonBadRequest, `admission webhook "a.example.com" does not support dry run`), always, "does not support dry run"},
		"a webhook that is down":           {answer(500, metav1.StatusReasonInternalError, `Internal error occurred: failed calling webhook "a.example.com"`), always, "failed calling webhook"},
		"a conflict that lasts":            {answer(409, metav1.StatusReasonConflict, "the object has been modified"), always, "has been modified"},
		"etcd without a leader":            {answer(500, "", "etcdserver: no leader"), always, "no leader"},
		"a proxy's own page":               {func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "blocked", http.StatusForbidden) }, always, "blocked"},
	} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			kubeconfig := theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				mu.Lock()
				if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/troubled") && c.times > 0 {
					c.times, next = c.times-1, c.fault
				}
				mu.Unlock()
				next.ServeHTTP(w, r)
			})
			result := runTarget(t.Context(), newServers(t, kubeconfig), newTarget(t, diff.ModeLive, twoConfigMaps("old"), twoConfigMaps("new")))
			want := "update ConfigMap fine\nupdate ConfigMap troubled"
			if c.wantError != "" {
				want += " unverified"
			}
			if got := verdicts(result.Changes); got != want || (result.Err == nil) != (c.wantError == "") || !strings.Contains(fmt.Sprint(result.Err), c.wantError) {
				t.Errorf("got:\n%s\n%v\nwant:\n%s\n%s", got, result.Err, want, c.wantError)
			}
		})
	}
}

func TestAFailedReadIsNotAMissingObject(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a server that fails")
	}
	deploy(t, clustertest.ServerSide, twoConfigMaps("old"))
	for want, fault := range map[string]http.HandlerFunc{"404 that did not come from the Kubernetes API": http.NotFound, "the connection was dropped": drop} {
		for _, name := range []string{diff.ModeLive, diff.ModeMirror} {
			var reads atomic.Int64
			kubeconfig := theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				// Go's transport itself repeats a failed read on each idle connection, so none is left open.
				w.Header().Set("Connection", "close")
				if strings.HasSuffix(r.URL.Path, "/troubled") {
					reads.Add(1)
					next = fault
				}
				next.ServeHTTP(w, r)
			})
			result := runTarget(t.Context(), newServers(t, kubeconfig), newTarget(t, name, twoConfigMaps("old"), ""))
			if got := verdicts(result.Changes); got != "delete ConfigMap fine\ndelete ConfigMap troubled unverified" || !strings.Contains(fmt.Sprint(result.Err), want) || reads.Load() > 20 {
				t.Errorf("after %d reads, %s mode gives:\n%s\n%v", reads.Load(), name, got, result.Err)
			}
		}
	}
}

func TestARunThatTimesOutReportsWhatItKnows(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a server that fails")
	}
	deploy(t, clustertest.ServerSide, twoConfigMaps("old"))
	ctx, expire := context.WithCancelCause(t.Context())
	kubeconfig := theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/troubled") {
			expire(context.DeadlineExceeded)
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	})
	result := runTarget(ctx, newServers(t, kubeconfig), newTarget(t, diff.ModeLive, twoConfigMaps("old"), twoConfigMaps("new")))
	if got := verdicts(result.Changes); !strings.HasPrefix(got, "update ConfigMap fine") || !strings.HasSuffix(got, "update ConfigMap troubled unverified") || result.Err == nil {
		t.Errorf("got:\n%s\n%v", got, result.Err)
	}
}

func TestAnUnreachableClusterIsNeverNoChanges(t *testing.T) {
	kubeconfig := theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) { drop(w, r) })
	for _, name := range []string{diff.ModeLive, diff.ModeMirror} {
		result := runTarget(t.Context(), newServers(t, kubeconfig), newTarget(t, name, twoConfigMaps("old"), twoConfigMaps("new")))
		if got := verdicts(result.Changes); got != "update ConfigMap fine unverified\nupdate ConfigMap troubled unverified" || !strings.Contains(fmt.Sprint(result.Err), "cannot use the cluster at https://127.0.0.1") {
			t.Errorf("%s mode gives:\n%s\n%v", name, got, result.Err)
		}
	}
}

func TestABrokenAggregatedAPIAffectsOnlyItsOwnKinds(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a server that fails")
	}
	deploy(t, clustertest.ServerSide, twoConfigMaps("old"))
	kubeconfig := theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != "/apis" {
			next.ServeHTTP(w, r)
			return
		}
		// This is how the server lists an API whose backend does not answer.
		r.Header.Del("Accept-Encoding")
		actual := httptest.NewRecorder()
		next.ServeHTTP(actual, r)
		w.Header().Set("Content-Type", actual.Header().Get("Content-Type"))
		_, _ = fmt.Fprint(w, strings.Replace(actual.Body.String(), `"items":[`, `"items":[{"metadata":{"name":"metrics.example.com"},"versions":[{"version":"v1","freshness":"Stale"}]},`, 1))
	})
	result := runTarget(t.Context(), newServers(t, kubeconfig), newTarget(t, diff.ModeLive, twoConfigMaps("old"), twoConfigMaps("new")))
	if result.Err != nil {
		t.Errorf("an API that is not in use fails the run: %v", result.Err)
	}
	head := twoConfigMaps("old") + "\n---\n{apiVersion: metrics.example.com/v1, kind: Probe, metadata: {name: p}}"
	result = runTarget(t.Context(), newServers(t, kubeconfig), newTarget(t, diff.ModeLive, twoConfigMaps("old"), head))
	if got := verdicts(result.Changes); got != "create Probe p unverified" || !strings.Contains(fmt.Sprint(result.Err), "metrics.example.com does not answer") {
		t.Errorf("got:\n%s\n%v", got, result.Err)
	}
}

func TestAFullQuotaMayClearWithTheDelete(t *testing.T) {
	job := func(image string) string {
		return "{apiVersion: batch/v1, kind: Job, metadata: {name: only}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: " + image + "}]}}}}"
	}
	deploy(t, clustertest.ServerSide, job("a"))
	quota := clustertest.Objects(t, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: default},
  spec: {hard: {count/jobs.batch: "1"}}, status: {hard: {count/jobs.batch: "1"}, used: {count/jobs.batch: "1"}}}`)[0]
	if err := errors.Join(theCluster.Put(t.Context(), schema.GroupResource{Resource: "resourcequotas"}, quota), theCluster.Settle(t.Context())); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{diff.ModeLive, diff.ModeMirror} {
		result := runTarget(t.Context(), newServers(t, watched(t, name)), newTarget(t, name, job("a"), job("b")))
		if got := verdicts(result.Changes); got != "recreate Job only needs-force unverified" || !strings.Contains(text(result), "+image: b") {
			t.Errorf("%s mode gives:\n%s\n%s", name, got, text(result))
		}
	}
}
