package actions

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

// failingFront answers the first requests to a server with a 503.
func failingFront(t *testing.T, server string, failures int32) string {
	behind, _ := url.Parse(server)
	var requests atomic.Int32
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > failures {
			httputil.NewSingleHostReverseProxy(behind).ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(front.Close)
	return front.URL + "/org/diffbot"
}

func TestTheDownloadOutlastsAShortOutage(t *testing.T) {
	if testing.Short() {
		t.Skip("curl waits between its tries")
	}
	w := newWorld(t)
	server := w.releases("")
	for ref, failures := range map[string]int32{"v1.0.0": 5, "v1": 2} {
		if got := w.download("DIFFBOT_REPOSITORY_URL="+failingFront(t, server, failures), "ACTION_REF="+ref); got != "downloads" {
			t.Errorf("ref %q: it %s", ref, got)
		}
	}
}

func TestALongOutageIsNotCalledAMissingRelease(t *testing.T) {
	if testing.Short() {
		t.Skip("curl waits between its tries")
	}
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	temp := t.TempDir()
	script := exec.Command("bash", root+"setup/download.sh")
	script.Env = append(script.Environ(), "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+temp+"/output", "GITHUB_TOKEN=", "ACTION_REF=v1.0.0",
		"DIFFBOT_REPOSITORY_URL="+failingFront(t, "", 100))
	log, err := script.CombinedOutput()
	if err != nil || !strings.Contains(string(log), "keeps failing") || strings.Contains(string(log), "No release") {
		t.Errorf("%v: %s", err, log)
	}
}
