package actions

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/org/diffbot/comment/forge/githubtest"
	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
)

func TestCIPublishesTheReport(t *testing.T) {
	w := newWorld(t)
	w.report = changeReport(diff.Create, diff.Update, diff.Rename, diff.Recreate, diff.Delete, diff.Unchanged)
	w.ci(0)
	output := w.file("GITHUB_OUTPUT")
	wantAll(t, output, "changed=true\ncreates=1\nupdates=2\nrecreates=1\ndeletes=1\nrejected=0\n")
	wantAll(t, output, "comment-url="+w.Comments(7)[0].URL()+"\n")
	saved, err := load(regexp.MustCompile(`(?m)^report=(.*)$`).FindStringSubmatch(output)[1])
	if err != nil || saved.PullRequest != 7 || saved.Base != w.tip || saved.Head != w.merge {
		t.Fatalf("saved %+v, %v", saved, err)
	}
	command := "git fetch origin " + w.merge + " && diffbot diff --base " + w.tip[:12] + " --head " + w.merge[:12]
	options := markdown.Options{Command: command}
	if w.comment() != markdown.Comment(saved, options) || w.file("GITHUB_STEP_SUMMARY") != markdown.JobSummary(saved, options) {
		t.Error("the comment or the summary is not that of the saved report")
	}
}

func TestTheCommentLinksToTheRunAndToFiles(t *testing.T) {
	w := newWorld(t)
	w.env["GITHUB_SERVER_URL"] = "https://github.example"
	w.report = changeReport(diff.Rejected)
	w.report.Targets[0].Changes[0].Source = &diff.Source{File: "my app/job (1).yaml", Line: 4}
	for run := range 2 {
		w.env["GITHUB_RUN_ID"] = strconv.Itoa(100 + run)
		w.ci(2)
	}
	const repository = "https://github.example/" + githubtest.Repository
	wantAll(t, w.comment(), repository+"/actions/runs/100", repository+"/blob/"+w.merge+"/my%20app/job%20%281%29.yaml#L4")
	if n := w.Count(githubtest.EditComment); n != 0 {
		t.Errorf("another run of the same commit made %d edits", n)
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
	if n := w.flags.NFlag(); n != 0 {
		t.Errorf("%d flags are set without an input", n)
	}
	maps.Copy(w.env, map[string]string{
		"INPUT_PATHS": "apps/a b\r\n\n  infra\n", "INPUT_CRDS": "crds\nmore", "INPUT_MODE": "Mirror",
		"INPUT_KUBECONFIG": "kind: Config\nusers: []", "INPUT_CONTEXT": "Prod", "INPUT_KUBE-VERSION": "1.35", "INPUT_FORCE": "True",
		"INPUT_ENABLE-HELM": "true", "INPUT_REMOTE-BASES": "false", "INPUT_RENDER-CHARTS": "false", "INPUT_RECREATE-VIEW": "full",
		"INPUT_SCHEMA-CATALOG": "https://example.com/Schemas", "INPUT_FAIL-ON": "update", "INPUT_COMMENT-ID": "prod",
	})
	w.ci(1)
	got := map[string]string{}
	w.flags.Visit(func(flag *pflag.Flag) { got[flag.Name] = flag.Value.String() })
	want := map[string]string{
		"crds": "[crds,more]", "mode": "mirror", "context": "Prod", "kube-version": "1.35", "force": "true", "enable-helm": "true",
		"remote-bases": "false", "render-charts": "false", "recreate-view": "full", "schema-catalog": "https://example.com/Schemas",
		"fail-on": "update", "comment-id": "prod",
	}
	if !maps.Equal(got, want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
	if !slices.Equal(w.inputs.Paths, []string{"apps/a b", "infra"}) || string(w.inputs.Kubeconfig) != "kind: Config\nusers: []\n" {
		t.Errorf("got %q", w.inputs)
	}
	if want := (ci.Commits{Dir: w.env["GITHUB_WORKSPACE"], Base: w.tip, BaseTip: w.tip, Head: w.merge}); w.requests[1].Commits != want {
		t.Errorf("got %+v, want %+v", w.requests[1], want)
	}
	wantAll(t, w.Comments(7)[1].Body, "<!-- diffbot:prod -->")
}

func TestTheCommandLineComesBeforeInputs(t *testing.T) {
	w := newWorld(t)
	maps.Copy(w.env, map[string]string{"INPUT_FAIL-ON": "none", "INPUT_CRDS": "input", "INPUT_KUBECONFIG": "{}"})
	w.flags = newFlags()
	parseErr := w.flags.Parse([]string{"--fail-on=delete", "--crds=flag", "--kubeconfig=file"})
	inputs, err := w.job().ApplyInputs(w.flags)
	if err != nil || parseErr != nil || w.flag("fail-on") != "delete" || w.flag("crds") != "[flag]" || inputs.Kubeconfig != nil {
		t.Errorf("got %s, %s, %+v, %v and %v", w.flag("fail-on"), w.flag("crds"), inputs, parseErr, err)
	}
}

func TestAMisspeltDryRunPostsNothing(t *testing.T) {
	w := newWorld(t)
	w.env["INPUT_DRY-RUN"] = "yes"
	w.ci(2)
	if w.comment() != "" {
		t.Error("posted", w.comment())
	}
}

func TestKubeconfigAsAPath(t *testing.T) {
	w := newWorld(t)
	path := w.writeJSON("kubeconfig", object{})
	w.env["HOME"], w.env["INPUT_KUBECONFIG"] = w.dir, "~/kubeconfig"
	w.ci(0)
	if w.flag("kubeconfig") != path || w.inputs.Kubeconfig != nil {
		t.Errorf("got %q and %+v", w.flag("kubeconfig"), w.inputs)
	}
}

func TestBadInputsAreAllNamedWithoutACredential(t *testing.T) {
	w := newWorld(t)
	maps.Copy(w.env, map[string]string{
		"INPUT_RENDER-CHARTS": "1", "INPUT_FORCE": "yes", "INPUT_FAIL-ON": "all", "INPUT_KUBECONFIG": "c2VjcmV0",
	})
	w.ci(2)
	wantAll(t, w.comment(), "the run failed", "input render-charts", "input force", "fail-on", "input kubeconfig")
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
	exit := w.run(ctx, func(context.Context, ci.Request) (diff.Report, error) {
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

func TestWhenNoCommentCanBePosted(t *testing.T) {
	for says, c := range map[string]struct {
		arrange func(w *world)
		exit    int
	}{
		"::warning::The report is in the job summary only: the token lacks the permission pull-requests: write": {
			func(w *world) { w.ReadOnly = true }, 0,
		},
		"only: `cannot post the comment: GitHub answered 403: Unable to create comment because issue is locked.`": {
			forbid("Unable to create comment because issue is locked."), 0,
		},
		"403: Forbidden; the likely cause: the token lacks the permission pull-requests: write": {forbid(""), 0},
		"the run failed: cannot post the comment: GitHub answered 403: The organization has an IP allow list enabled.": {
			forbid("The organization has an IP allow list enabled"), 2,
		},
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
	broken := diff.Target{Name: "a", Error: "bad\nindent", ErrorSource: &diff.Source{File: "a/x,y.yaml", Line: 3}}
	w.report = diff.Report{Targets: []diff.Target{broken, {Name: "b"}}}
	for i := range 20 {
		rejected := diff.Change{Action: diff.Rejected, Kind: "Job", Name: "j", Reasons: []string{"spec: wrong"}}
		rejected.Source = &diff.Source{File: "b/job.yaml", Line: i}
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
			rejected := diff.Change{Action: diff.Rejected, Kind: "Job", Namespace: env, Name: "j", Reasons: []string{reason}}
			rejected.Source = &diff.Source{File: "job.yaml", Line: 1}
			target.Changes = append(target.Changes, rejected)
		}
		w.report.Targets = append(w.report.Targets, target)
	}
	w.ci(2)
	wantAll(t, w.log.String(),
		"::error file=job.yaml,line=1,title=Rejected in 2 targets::Job dev/j, Job prod/j will be rejected:%0Aspec: odd\n")
	if n := strings.Count(w.log.String(), "::error "); n != 2 {
		t.Errorf("%d annotations", n)
	}
}

func TestTheLogCannotBeMadeToRunCommands(t *testing.T) {
	const attack = "x\n::add-mask::a\r::add-mask::b ##[add-mask]c"
	for _, dryRun := range []string{"true", "false"} {
		w := newWorld(t)
		w.env["INPUT_DRY-RUN"] = dryRun
		change := diff.Change{Action: diff.Rejected, Name: attack, Diff: attack, Reasons: []string{attack}}
		change.Source = &diff.Source{File: attack}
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
