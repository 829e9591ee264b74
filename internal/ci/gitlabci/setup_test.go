package gitlabci

import (
	"encoding/pem"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
)

func TestTheRunnersCertificateAuthorityIsTrusted(t *testing.T) {
	p := newPipeline(t)
	plain, _ := url.Parse(p.url)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(plain))
	defer front.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	p.env["CI_API_V4_URL"] = front.URL + "/api/v4"
	p.env["CI_SERVER_TLS_CA_FILE"] = file
	created := diff.Change{Action: diff.Create, Kind: "ConfigMap", Name: "web"}
	p.run(diff.Report{Targets: []diff.Target{{Name: "app", Changes: []diff.Change{created}}}}, 0)
	if p.note() == "" {
		t.Errorf("no note:\n%s", &p.log)
	}
}

func TestTheIncludedJobFitsAProjectsPipeline(t *testing.T) {
	var file struct {
		Diffbot struct {
			Stage        string
			Services     []string
			BeforeScript []string `json:"before_script"`
			AfterScript  []string `json:"after_script"`
			Rules        []struct {
				If           string
				AllowFailure bool `json:"allow_failure"`
			}
		}
	}
	content, err := os.ReadFile("../../../setup/gitlab-ci.yml")
	if err == nil {
		err = yaml.Unmarshal(content, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	job := file.Diffbot
	if job.Services == nil || job.BeforeScript == nil || job.AfterScript == nil {
		t.Error("it inherits a default that is written for another image")
	}
	if job.Stage == "" || strings.HasPrefix(job.Stage, ".") {
		t.Errorf("its stage is %q, but it must be able to run as a pipeline's only job", job.Stage)
	}
	if last := job.Rules[len(job.Rules)-1]; !strings.Contains(last.If, "$CI_DEFAULT_BRANCH") || !last.AllowFailure {
		t.Error("it must give the default branch a report, without failing its pipeline")
	}
}
