package gitlabci

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
)

func (p *pipeline) lastLine() string {
	log := strings.TrimSuffix(p.log.String(), "\n")
	return log[strings.LastIndex(log, "\n")+1:]
}

func TestTheLabelAcceptsARejection(t *testing.T) {
	p := newPipeline(t)
	p.setsLabels = true
	p.labels = []string{"bug", "diffbot:routine"}
	p.env["CI_MERGE_REQUEST_LABELS"] = "diffbot:accepted" // as when the pipeline was made
	report := reportOf(diff.Change{Action: diff.Rejected, Kind: "Job", Name: "j", Reasons: []string{"spec: wrong"}})
	p.run(report, 2)
	wantAll(t, p.lastLine(), "diffbot: error: The job fails", "spec: wrong", "add the label diffbot:accepted")

	p.labels = append(p.labels, "diffbot:accepted")
	p.faults[getRequest] = []fault{rateLimit}
	p.run(report, 0)
	wantAll(t, p.note(), "diffbot:accepted")
	if !slices.Equal(p.labels, []string{"bug", "diffbot:fails", "diffbot:accepted"}) {
		t.Errorf("the labels are %q", p.labels)
	}

	delete(p.env, "GITLAB_TOKEN")
	p.run(report, 2)
	wantAll(t, p.lastLine(), "The labels cannot be read (no token)")
}

func TestThePageIsLinkedOnlyIfTheJobKeepsIt(t *testing.T) {
	p := newPipeline(t)
	t.Chdir(t.TempDir())
	p.env["DIFFBOT_ARTIFACT_DIR"] = "kept"
	for replicas, dir := range []string{"", "other", "./kept/"} {
		p.reportDir = dir
		p.run(scaledTo(replicas), 0)
		if linked := strings.Contains(p.note(), "/artifacts/"); linked != (dir == "./kept/") {
			t.Errorf("with the folder %q, the note is:\n%s", dir, p.note())
		}
	}
	wantAll(t, p.note(), p.env["CI_JOB_URL"]+"/artifacts/file/kept/report.html")
	page, err := os.ReadFile(filepath.Join("kept", "report.html"))
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, string(page), "<html", "replicas: 2")
}
