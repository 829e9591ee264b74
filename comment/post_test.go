package comment

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	gt "github.com/org/diffbot/comment/forge/githubtest"
	"github.com/org/diffbot/comment/internal/reporttest"
	"github.com/org/diffbot/diff"
)

var (
	first  = reporttest.Of(reporttest.Edit("Deployment", "web", "spec.replicas", "replicas: 1", "replicas: 2"))
	second = reporttest.Of(reporttest.Edit("Deployment", "web", "spec.replicas", "replicas: 1", "replicas: 3"))
)

func large() diff.Report {
	return reporttest.Of(reporttest.Many(200, func(name string) diff.Change { return reporttest.Whole(diff.Delete, name+strings.Repeat("x", 100), 1) })...)
}

type fixture struct {
	*gt.Server
	t      *testing.T
	thread Thread
	// waited is how long the last post slept, on a simulated clock.
	waited time.Duration
}

func newFixture(t *testing.T) *fixture {
	server := gt.New(t)
	server.SetPull(gt.Pull(7, "base", "head"))
	thread := Thread{APIURL: server.APIURL, Token: gt.Token, Repository: gt.Repository, PullRequest: 7, Head: "head"}
	return &fixture{Server: server, t: t, thread: thread}
}

func (f *fixture) post(report diff.Report) (url string, err error) {
	synctest.Test(f.t, func(t *testing.T) {
		start := time.Now()
		url, err = Post(t.Context(), f.thread, report)
		f.waited = time.Since(start)
		time.Sleep(time.Minute) // go-github does not close the body of a refusal, so its timeout has to run out
	})
	return url, err
}

// mustPost checks that afterwards there are so many comments, and that the one returned has the report.
func (f *fixture) mustPost(report diff.Report, comments int) {
	f.t.Helper()
	url, err := f.post(report)
	if err != nil || len(f.Comments(7)) != comments {
		f.t.Fatalf("got %d comments and %v, want %d", len(f.Comments(7)), err, comments)
	}
	for _, comment := range f.Comments(7) {
		if comment.URL() == url && comment.Body == Markdown(report, f.thread.ID) {
			return
		}
	}
	f.t.Fatalf("no comment at %q has the report", url)
}

func TestPostEditsItsCommentOnlyWhenItDiffers(t *testing.T) {
	f := newFixture(t)
	f.mustPost(first, 1)
	f.mustPost(second, 1)
	f.mustPost(second, 1)
	if n := f.Count(gt.EditComment); n != 1 {
		t.Errorf("%d edits, want 1", n)
	}
}

func TestNoChangesOnlyUpdatesAnEarlierComment(t *testing.T) {
	f := newFixture(t)
	quiet := reporttest.Of(diff.Change{Action: diff.Unchanged, Notes: []diff.Note{{Code: "schema-unchecked"}}})
	if url, err := f.post(quiet); url != "" || err != nil || len(f.Comments(7)) > 0 {
		t.Fatalf("got %q, %v and %v", url, err, f.Comments(7))
	}
	f.mustPost(first, 1)
	f.mustPost(quiet, 1)
}

func TestARemovalThatStaysLiveIsWorthAComment(t *testing.T) {
	newFixture(t).mustPost(reporttest.Of(diff.Change{Action: diff.Unchanged, Notes: []diff.Note{{Code: "stays-live"}}}), 1)
}

func TestAWarningIsWorthAComment(t *testing.T) {
	newFixture(t).mustPost(diff.Report{Warnings: []string{"Unchecked."}}, 1)
	newFixture(t).mustPost(diff.Report{Targets: []diff.Target{{Warnings: []string{"Unchecked."}}}}, 1)
}

func TestEachIDHasItsComment(t *testing.T) {
	f := newFixture(t)
	for i, id := range []string{"prod-eu", "prod", ""} {
		f.thread.ID = id
		f.mustPost(first, i+1)
		f.mustPost(second, i+1)
	}
}

func TestPostFindsItsOwnCommentAmongHundreds(t *testing.T) {
	for login, lookalike := range map[string]string{gt.Bot: "github-actions", "my-app[bot]": "my-app", "octocat": "octocat[bot]"} {
		f := newFixture(t)
		f.Login = login
		f.AddComment(7, lookalike, Markdown(first, ""))
		f.AddComment(7, login, "> "+Markdown(first, ""))
		for range 350 {
			f.AddComment(7, "reviewer", Markdown(first, ""))
		}
		f.mustPost(first, 353)
		f.mustPost(second, 353)
	}
}

func TestWithoutGraphQLTheTokenIsTakenForTheWorkflows(t *testing.T) {
	f := newFixture(t)
	f.Inject(gt.Fault{Call: gt.Viewer, Times: 99, Status: 404})
	f.AddComment(7, "other[bot]", Markdown(first, ""))
	f.mustPost(first, 2)
	f.mustPost(second, 2)
}

func TestAnAppThatCannotLearnItsNameDoesNotPostAgain(t *testing.T) {
	f := newFixture(t)
	f.Login = "my-app[bot]"
	f.mustPost(first, 1)
	f.Inject(gt.Fault{Call: gt.Viewer, Times: 99, Status: 502})
	if _, err := f.post(second); err == nil || len(f.Comments(7)) != 1 {
		t.Errorf("got %v and %d comments", err, len(f.Comments(7)))
	}
}

func TestPostOutlastsPassingFaults(t *testing.T) {
	for _, call := range []string{gt.ListComments, gt.CreateComment, gt.EditComment, gt.GetPull, gt.Viewer, gt.GetUser} {
		for _, fault := range []gt.Fault{
			{Status: 502}, {Status: 0}, {Status: 502, Lands: true}, {Status: 0, Lands: true},
			{Status: 429}, {Status: 403, Message: "You have exceeded a secondary rate limit."},
		} {
			f := newFixture(t)
			f.Login = "my-app[bot]"
			fault.Call, fault.Times = call, 2
			f.Inject(fault)
			f.mustPost(first, 1)
			f.mustPost(second, 1)
		}
	}
}

func TestPostWaitsAsLongAsGitHubAsks(t *testing.T) {
	simulatedNow := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	reset := strconv.FormatInt(simulatedNow.Unix()+41, 10)
	for _, fault := range []gt.Fault{
		{Status: 429, Header: map[string]string{"Retry-After": "42"}},
		{Status: 403, Header: map[string]string{"Retry-After": "42"}},
		{Status: 503, Header: map[string]string{"Retry-After": simulatedNow.Add(42 * time.Second).Format(http.TimeFormat)}},
		{Status: 403, Header: map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}},
	} {
		f := newFixture(t)
		fault.Call, fault.Times = gt.CreateComment, 1
		f.Inject(fault)
		if f.mustPost(first, 1); f.waited != 42*time.Second {
			t.Errorf("waited %s after %v", f.waited, fault.Header)
		}
	}
}

func TestPostWaitsAMinuteAfterASecondaryRateLimit(t *testing.T) {
	for _, status := range []int{403, 429} {
		f := newFixture(t)
		f.Inject(gt.Fault{Call: gt.CreateComment, Times: 2, Status: status, Message: "You have exceeded a secondary rate limit."})
		f.mustPost(first, 1)
		if f.waited < 2*time.Minute {
			t.Errorf("waited %s after %d twice", f.waited, status)
		}
	}
}

func TestARefusalThatIsNotAboutSizeShortensNothing(t *testing.T) {
	for _, report := range []diff.Report{first, large()} {
		f := newFixture(t)
		f.Inject(gt.Fault{Call: gt.CreateComment, Times: 1, Status: 422, Message: "Could not resolve to a node"})
		f.mustPost(report, 1)
	}
}

func TestPostGivesUpWithinABound(t *testing.T) {
	for _, c := range []struct {
		fault gt.Fault
		tries int
	}{
		{gt.Fault{Call: gt.ListComments, Status: 500}, 6},
		{gt.Fault{Call: gt.CreateComment, Status: 500}, 6},
		{gt.Fault{Call: gt.CreateComment, Status: 403, Header: map[string]string{"Retry-After": "3600"}}, 1},
		{gt.Fault{Call: gt.CreateComment, Status: 401}, 1},
		{gt.Fault{Call: gt.CreateComment, Status: 422}, 6},
	} {
		f := newFixture(t)
		c.fault.Times = 99
		f.Inject(c.fault)
		_, err := f.post(first)
		namesStatus := err != nil && strings.Contains(err.Error(), strconv.Itoa(c.fault.Status))
		if !namesStatus || errors.Is(err, ErrReadOnly) || f.Count(c.fault.Call) != c.tries {
			t.Errorf("%+v: got %v after %d tries", c.fault, err, f.Count(c.fault.Call))
		}
	}
}

func TestPostShrinksACommentThatIsRefused(t *testing.T) {
	f := newFixture(t)
	f.BodyLimit = 10_000
	if _, err := f.post(large()); err != nil {
		t.Fatal(err)
	}
	reporttest.WantAll(t, f.Comments(7)[0].Body, "200 ConfigMaps", "left out")
}

func TestAnOlderRunLeavesTheCommentAlone(t *testing.T) {
	f := newFixture(t)
	f.mustPost(second, 1)
	f.thread.Head = "older"
	if _, err := f.post(first); !errors.Is(err, ErrSuperseded) || f.Count(gt.EditComment) > 0 {
		t.Errorf("got %v and %d edits", err, f.Count(gt.EditComment))
	}
}

func TestPostGoesOnWhenThePullRequestCannotBeRead(t *testing.T) {
	f := newFixture(t)
	f.Inject(gt.Fault{Call: gt.GetPull, Times: 99, Status: 403})
	f.mustPost(first, 1)
}

func TestACommentDeletedMeanwhileIsPostedAgain(t *testing.T) {
	f := newFixture(t)
	f.mustPost(first, 1)
	f.Inject(gt.Fault{Call: gt.EditComment, Times: 1, Status: 404})
	f.mustPost(second, 2)
}

func TestReadOnlyToken(t *testing.T) {
	f := newFixture(t)
	f.ReadOnly = true
	if _, err := f.post(first); !errors.Is(err, ErrReadOnly) || f.Count(gt.CreateComment) != 1 {
		t.Errorf("got %v after %d tries", err, f.Count(gt.CreateComment))
	}
}

func TestPullRequestZeroIsRefused(t *testing.T) {
	f := newFixture(t)
	f.thread.PullRequest = 0
	if _, err := f.post(first); err == nil || f.Count(gt.ListComments) > 0 {
		t.Errorf("got %v after %d calls", err, f.Count(gt.ListComments))
	}
}

func TestTheTokenDoesNotFollowARedirect(t *testing.T) {
	authorization := make(chan string, 1)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusGone)
	}))
	defer elsewhere.Close()
	f := newFixture(t)
	f.Inject(gt.Fault{Call: gt.ListComments, Times: 1, Status: 307, Header: map[string]string{"Location": elsewhere.URL}})
	_, err := Post(t.Context(), f.thread, first)
	if len(authorization) != 1 || <-authorization != "" {
		t.Errorf("the redirect was not followed, or had the token; Post returned %v", err)
	}
}
