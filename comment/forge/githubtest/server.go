// Package githubtest is a GitHub on loopback, for tests.
//
// A [Server] holds the pull requests and comments of one repository and answers as GitHub
// documents, under the paths of GitHub Enterprise Server. A call that it does not know fails the
// test. [Server.Inject] makes calls fail, and [Server.Env] points diffbot at it.
package githubtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/org/diffbot/comment/forge"
)

// What a server starts with.
const (
	Repository = "acme/deploy"
	Token      = "test-token"
	Bot        = "github-actions[bot]"
)

// The calls that a server knows, for [Fault] and [Server.Count].
const (
	ListComments  = "GET /api/v3/repos/" + Repository + "/issues/{number}/comments"
	CreateComment = "POST /api/v3/repos/" + Repository + "/issues/{number}/comments"
	EditComment   = "PATCH /api/v3/repos/" + Repository + "/issues/comments/{id}"
	GetPull       = "GET /api/v3/repos/" + Repository + "/pulls/{number}"
	ListPulls     = "GET /api/v3/repos/" + Repository + "/pulls"
	AddLabels     = "POST /api/v3/repos/" + Repository + "/issues/{number}/labels"
	RemoveLabel   = "DELETE /api/v3/repos/" + Repository + "/issues/{number}/labels/{name}"
	GetUser       = "GET /api/v3/user"
	Viewer        = "POST /api/graphql"
)

// A Server is a GitHub with one repository. Set its fields before the first call.
type Server struct {
	APIURL, GraphQLURL string
	// Login is who Token acts as. An app's ends in [bot].
	Login string
	// ReadOnly refuses writes, as for the token of a fork.
	ReadOnly bool
	// BodyLimit is the longest comment, in characters.
	BodyLimit int

	t        testing.TB
	mu       sync.Mutex
	pulls    map[int]forge.PullRequest
	comments []Comment
	labels   map[int][]string
	faults   []*Fault
	calls    map[string]int
}

// handlers answer the calls, with the server locked.
type handlers struct{ *Server }

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{Login: Bot, BodyLimit: 65536, t: t, pulls: map[int]forge.PullRequest{}, calls: map[string]int{}}
	s.labels = map[int][]string{}
	h := handlers{s}
	mux := http.NewServeMux()
	for call, handler := range map[string]http.HandlerFunc{
		ListComments: h.listComments, CreateComment: h.createComment, EditComment: h.editComment,
		GetPull: h.getPull, ListPulls: h.listPulls, GetUser: h.getUser, Viewer: h.viewer,
		AddLabels: h.addLabels, RemoveLabel: h.removeLabel,
	} {
		mux.HandleFunc(call, func(w http.ResponseWriter, r *http.Request) { s.serve(call, handler, w, r) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("unexpected call to GitHub: %s %s", r.Method, r.URL)
		refuse(w, http.StatusNotFound, "Not Found")
	})
	server := httptest.NewUnstartedServer(mux)
	// An idle connection would keep the clock of testing/synctest from advancing.
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(server.Close)
	s.APIURL, s.GraphQLURL = server.URL+"/api/v3", server.URL+"/api/graphql"
	return s
}

// Env returns the variables that make diffbot use the server.
func (s *Server) Env() map[string]string {
	return map[string]string{
		"GITHUB_API_URL": s.APIURL, "GITHUB_GRAPHQL_URL": s.GraphQLURL,
		"GITHUB_REPOSITORY": Repository, "INPUT_GITHUB-TOKEN": Token,
	}
}

// Count returns how often a call was made, whether or not it succeeded.
func (s *Server) Count(call string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[call]
}

// A Fault makes a call fail.
type Fault struct {
	Call string
	// Times is how many calls fail, from the next one on.
	Times int
	// Status 0 drops the connection.
	Status  int
	Message string
	Header  map[string]string
	// Lands makes the call take effect all the same.
	Lands bool
}

// Inject adds a fault. Faults of the same call take effect in turn.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &fault)
}

func (s *Server) serve(call string, handler http.HandlerFunc, w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[call]++
	due := slices.IndexFunc(s.faults, func(f *Fault) bool { return f.Call == call && f.Times > 0 })
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	case due >= 0:
		s.faults[due].strike(handler, w, r)
	case s.ReadOnly && r.Method != http.MethodGet && call != Viewer:
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	default:
		handler(w, r)
	}
}

func (f *Fault) strike(handler http.HandlerFunc, w http.ResponseWriter, r *http.Request) {
	f.Times--
	if f.Lands {
		handler(httptest.NewRecorder(), r)
	}
	if f.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, value := range f.Header {
		w.Header().Set(name, value)
	}
	refuse(w, f.Status, f.Message)
}

func (s handlers) getUser(w http.ResponseWriter, _ *http.Request) {
	if strings.HasSuffix(s.Login, "[bot]") {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	reply(w, http.StatusOK, jsonObject{"login": s.Login})
}

func (s handlers) viewer(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jsonObject{"data": jsonObject{"viewer": jsonObject{"login": strings.TrimSuffix(s.Login, "[bot]")}}})
}

type jsonObject = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, jsonObject{"message": message})
}

// Pull describes a pull request from the repository's branch "change" to its branch "main".
func Pull(number int, base, head string) forge.PullRequest {
	repo := forge.Repository{FullName: Repository, DefaultBranch: "main"}
	return forge.PullRequest{
		Number: number,
		Base:   forge.Branch{Ref: "main", SHA: base, Repo: repo},
		Head:   forge.Branch{Ref: "change", SHA: head, Repo: repo},
	}
}

// SetPull opens a pull request, or moves it to other commits.
func (s *Server) SetPull(pull forge.PullRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[pull.Number] = pull
}

func (s handlers) pull(w http.ResponseWriter, r *http.Request) (forge.PullRequest, bool) {
	number, _ := strconv.Atoi(r.PathValue("number"))
	pull, ok := s.pulls[number]
	if !ok {
		refuse(w, http.StatusNotFound, "Not Found")
	}
	return pull, ok
}

func (s handlers) getPull(w http.ResponseWriter, r *http.Request) {
	if pull, ok := s.pull(w, r); ok {
		reply(w, http.StatusOK, jsonObject{"number": pull.Number, "head": pull.Head, "base": pull.Base, "labels": s.labelsJSON(pull.Number)})
	}
}

func (s handlers) listPulls(w http.ResponseWriter, r *http.Request) {
	pulls := []forge.PullRequest{}
	for _, pull := range s.pulls {
		owner, _, _ := strings.Cut(pull.Head.Repo.FullName, "/")
		if r.URL.Query().Get("head") == owner+":"+pull.Head.Ref {
			pulls = append(pulls, pull)
		}
	}
	reply(w, http.StatusOK, pulls)
}
