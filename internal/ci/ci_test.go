package ci

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/forge/githubtest"
)

func TestCIPublishesTheReport(t *testing.T) {
	w := newWorld(t)
	w.report = changeReport(diff.Create, diff.Update, diff.Rename, diff.Recreate, diff.Delete, diff.Unchanged)
	w.ci(0)
	output := w.file("GITHUB_OUTPUT")
	wantAll(t, output, "changed=true\ncreates=1\nupdates=2\nrecreates=1\ndeletes=1\nrejected=0\n", "comment-url="+w.Comments(7)[0].URL()+"\n")
	saved, err := load(regexp.MustCompile(`(?m)^report=(.*)$`).FindStringSubmatch(output)[1])
	if err != nil || saved.PullRequest != 7 || saved.Base != w.tip || saved.Head != w.merge {
		t.Fatalf("saved %+v, %v", saved, err)
	}
	if w.comment() != comment.Markdown(saved, "default") || w.file("GITHUB_STEP_SUMMARY") != comment.Summary(saved, "default") {
		t.Error("the comment or the summary is not that of the saved report")
	}
}

func TestCIWithNoChanges(t *testing.T) {
	w := newWorld(t)
	w.report = diff.Report{}
	w.env["INPUT_FAIL-ON"] = "any"
	w.ci(0)
	wantAll(t, w.file("GITHUB_OUTPUT"), "changed=false\n", "comment-url=\n")
	if w.comment() != "" {
		t.Error("posted", w.comment())
	}
}

func TestInputs(t *testing.T) {
	w := newWorld(t)
	delete(w.env, "GITHUB_OUTPUT")
	delete(w.env, "GITHUB_STEP_SUMMARY")
	w.ci(0)
	maps.Copy(w.env, map[string]string{
		"INPUT_PATHS": "apps/a b\r\n\n  infra\n", "INPUT_CRDS": "crds", "INPUT_MODE": "mirror", "INPUT_KUBECONFIG": "kind: Config\nusers: []",
		"INPUT_CONTEXT": "prod", "INPUT_KUBE-VERSION": "1.35", "INPUT_FORCE": "True", "INPUT_ENABLE-HELM": "true",
		"INPUT_REMOTE-BASES": "false", "INPUT_RECREATE-VIEW": "full", "INPUT_FAIL-ON": "update", "INPUT_COMMENT-ID": "prod",
	})
	w.ci(1)
	dir := w.env["GITHUB_WORKSPACE"]
	want := []Request{{Dir: dir, Base: w.tip, BaseTip: w.tip, Head: w.merge, RemoteBases: true}, {
		Dir: dir, Base: w.tip, BaseTip: w.tip, Head: w.merge, Paths: []string{"apps/a b", "infra"}, CRDs: []string{"crds"}, Mode: "mirror",
		KubeconfigContent: []byte("kind: Config\nusers: []\n"), Context: "prod", KubeVersion: "1.35", Force: true, EnableHelm: true, FullRecreate: true,
	}}
	if !reflect.DeepEqual(w.requests, want) {
		t.Errorf("\n got %+v\nwant %+v", w.requests, want)
	}
	wantAll(t, w.Comments(7)[1].Body, "<!-- diffbot:prod -->")
}

func TestKubeconfigAsAPath(t *testing.T) {
	w := newWorld(t)
	path := w.writeJSON("kubeconfig", object{})
	w.env["HOME"], w.env["INPUT_KUBECONFIG"] = w.dir, "~/kubeconfig"
	if w.ci(0); w.requests[0].KubeconfigPath != path || w.requests[0].KubeconfigContent != nil {
		t.Errorf("got %+v", w.requests[0])
	}
}

func TestBadInputsAreAllNamedWithoutACredential(t *testing.T) {
	w := newWorld(t)
	maps.Copy(w.env, map[string]string{"INPUT_MODE": "prod", "INPUT_FORCE": "yes", "INPUT_FAIL-ON": "all", "INPUT_KUBECONFIG": "c2VjcmV0"})
	w.ci(2)
	wantAll(t, w.comment(), "the run failed", "input mode", "input force", "fail-on", "input kubeconfig")
	if strings.Contains(w.comment()+w.log.String(), "c2VjcmV0") || len(w.requests) > 0 {
		t.Error("the kubeconfig was shown, or the run went ahead")
	}
}

func TestAFailedRunReplacesTheEarlierComment(t *testing.T) {
	w := newWorld(t)
	w.ci(0)
	w.report, w.runErr = diff.Report{}, errors.New("the cluster is unreachable")
	w.ci(2)
	wantAll(t, w.comment(), "the run failed", "the cluster is unreachable")
	wantAll(t, w.log.String(), "::error title=diffbot failed::the cluster is unreachable\n")
}

func TestACancelledRunLeavesTheCommentAlone(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	exit := CI(ctx, w.surroundings(), func(context.Context, Request) (diff.Report, error) {
		cancel()
		return diff.Report{}, ctx.Err()
	})
	if exit != 2 || w.comment() != "" {
		t.Errorf("exit status %d, comment %q", exit, w.comment())
	}
}

func forbid(message string) func(*world) {
	return func(w *world) {
		w.Inject(githubtest.Fault{Call: githubtest.CreateComment, Times: 9, Status: 403, Message: message})
	}
}

func TestFailOnSaysWhy(t *testing.T) {
	w := newWorld(t)
	w.report, w.env["INPUT_FAIL-ON"] = changeReport(diff.Update, diff.Delete), "delete,create"
	w.ci(1)
	wantAll(t, w.log.String(), "::error::The step fails because the input fail-on names these changes: 1 to delete.\n")
}

func TestWhenNoCommentCanBePosted(t *testing.T) {
	for says, c := range map[string]struct {
		arrange func(w *world)
		exit    int
	}{
		"::warning::The report is in the job summary only: the token lacks the permission pull-requests: write":   {func(w *world) { w.ReadOnly = true }, 0},
		"only: `cannot post the comment: GitHub answered 403: Unable to create comment because issue is locked.`": {forbid("Unable to create comment because issue is locked."), 0},
		"403: Forbidden; the likely cause: the token lacks the permission pull-requests: write":                   {forbid(""), 0},
		"::error::cannot post the comment: GitHub answered 403: The organization has an IP allow list enabled\n":  {forbid("The organization has an IP allow list enabled"), 2},
		"github-token is empty":               {func(w *world) { delete(w.env, "INPUT_GITHUB-TOKEN") }, 0},
		"::notice::The pull request has a ne": {func(w *world) { w.SetPull(githubtest.Pull(7, w.tip, w.first)) }, 0},
		"<!-- diffbot:default -->\n### ":      {func(w *world) { w.env["INPUT_DRY-RUN"] = "true" }, 0},
		"401: Bad credentials":                {func(w *world) { w.env["INPUT_GITHUB-TOKEN"] = "expired" }, 2},
	} {
		w := newWorld(t)
		c.arrange(w)
		w.ci(c.exit)
		wantAll(t, w.log.String(), says)
		wantAll(t, w.file("GITHUB_STEP_SUMMARY"), "1 to update")
		wantAll(t, w.file("GITHUB_OUTPUT"), "updates=1\n", "comment-url=\n")
		if w.comment() != "" {
			t.Errorf("%s: posted a comment", says)
		}
	}
}

func TestAnnotations(t *testing.T) {
	w := newWorld(t)
	w.report = diff.Report{Targets: []diff.Target{{Name: "a", Error: "bad\nindent", ErrorSource: &diff.Source{File: "a/x,y.yaml", Line: 3}}, {Name: "b"}}}
	for i := range 20 {
		rejected := diff.Change{Action: diff.Rejected, Kind: "Job", Name: "j", Reasons: []string{"spec: wrong"}, Source: &diff.Source{File: "b/job.yaml", Line: i}}
		w.report.Targets[1].Changes = append(w.report.Targets[1].Changes, rejected)
	}
	w.ci(2)
	wantAll(t, w.log.String(),
		"::error file=a/x%2Cy.yaml,line=3,title=diffbot could not build a::bad%0Aindent\n",
		"::error file=b/job.yaml,title=Rejected in b::Job j will be rejected:%0Aspec: wrong\n")
	if n := strings.Count(w.log.String(), "::error "); n != mostAnnotations {
		t.Errorf("%d annotations", n)
	}
}

func TestAMistakeInASharedBaseHasOneAnnotation(t *testing.T) {
	w := newWorld(t)
	w.report = diff.Report{}
	for _, env := range []string{"dev", "prod"} {
		target := diff.Target{Name: env}
		for _, reason := range []string{"spec: wrong", "spec: odd"} {
			target.Changes = append(target.Changes, diff.Change{Action: diff.Rejected, Kind: "Job", Namespace: env, Name: "j", Reasons: []string{reason}, Source: &diff.Source{File: "job.yaml", Line: 1}})
		}
		w.report.Targets = append(w.report.Targets, target)
	}
	w.ci(2)
	wantAll(t, w.log.String(), "::error file=job.yaml,line=1,title=Rejected in 2 targets::Job dev/j, Job prod/j will be rejected:%0Aspec: odd\n")
	if n := strings.Count(w.log.String(), "::error "); n != 2 {
		t.Errorf("%d annotations", n)
	}
}

func TestTheLogCannotBeMadeToRunCommands(t *testing.T) {
	const attack = "x\n::add-mask::a\r::add-mask::b ##[add-mask]c"
	for _, dryRun := range []string{"true", "false"} {
		w := newWorld(t)
		w.env["INPUT_DRY-RUN"] = dryRun
		change := diff.Change{Action: diff.Rejected, Name: attack, Diff: attack, Reasons: []string{attack}, Source: &diff.Source{File: attack}}
		w.report = diff.Report{Error: attack, Targets: []diff.Target{{Name: attack, Error: attack, Changes: []diff.Change{change}}}}
		w.Inject(githubtest.Fault{Call: githubtest.CreateComment, Times: 1, Status: 403, Message: attack})
		w.ci(2)

		resume := ""
		for _, line := range strings.FieldsFunc(w.log.String(), func(c rune) bool { return c == '\n' || c == '\r' }) {
			token, stops := strings.CutPrefix(line, "::stop-commands::")
			switch {
			case resume != "" && line == resume:
				resume = ""
			case resume != "":
			case stops:
				resume = "::" + token + "::"
			case strings.HasPrefix(strings.TrimSpace(line), "::add-mask"), strings.Contains(line, "##["):
				t.Errorf("the runner would obey %q", line)
			}
		}
		if resume != "" {
			t.Error("commands stay off for later steps")
		}
	}
}
