package gitlabci

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

type object = map[string]any

const (
	token       = "test-token"
	botID       = 41
	strangerID  = 42
	requestPath = "/api/v4/projects/5/merge_requests/7"

	getUser    = "GET /api/v4/user"
	getRequest = "GET " + requestPath
	putRequest = "PUT " + requestPath
	listNotes  = "GET " + requestPath + "/notes"
	createNote = "POST " + requestPath + "/notes"
	editNote   = "PUT " + requestPath + "/notes/{id}"
)

type note struct {
	id, author int
	body       string
	// hidden notes are dropped after paging, as those are that the user may not see.
	hidden bool
}

// A fault takes the place of one call.
type fault func(handler http.HandlerFunc, w http.ResponseWriter, r *http.Request)

// A server acts as GitLab documents, for merge request 7 of project 5.
type server struct {
	t   *testing.T
	url string

	mu     sync.Mutex
	head   string
	limit  int
	notes  []note
	labels []string
	faults map[string][]fault
	calls  map[string]int
}

func newServer(t *testing.T) *server {
	s := &server{t: t, limit: 1_000_000, faults: map[string][]fault{}, calls: map[string]int{}}
	mux := http.NewServeMux()
	for call, handler := range map[string]http.HandlerFunc{
		getUser: func(w http.ResponseWriter, _ *http.Request) {
			reply(w, http.StatusOK, object{"id": botID, "username": "bot"})
		},
		getRequest: s.show, putRequest: s.update,
		listNotes: s.list, createNote: s.create, editNote: s.edit,
	} {
		mux.HandleFunc(call, func(w http.ResponseWriter, r *http.Request) { s.serve(call, handler, w, r) })
	}
	mux.HandleFunc("/api/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected call: %s %s", r.Method, r.URL) })
	listener := httptest.NewServer(mux)
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

func (s *server) serve(call string, handler http.HandlerFunc, w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[call]++
	switch due := s.faults[call]; {
	case r.Header.Get("PRIVATE-TOKEN") != token:
		reply(w, http.StatusUnauthorized, object{"message": "401 Unauthorized"})
	case len(due) > 0:
		s.faults[call] = due[1:]
		due[0](handler, w, r)
	default:
		handler(w, r)
	}
}

func rateLimit(_ http.HandlerFunc, w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "0")
	http.Error(w, "Retry later", http.StatusTooManyRequests)
}

func lostReply(handler http.HandlerFunc, _ http.ResponseWriter, r *http.Request) {
	handler(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func (s *server) show(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, object{"iid": 7, "sha": s.head, "labels": s.labels})
}

func (s *server) update(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		Add    string `json:"add_labels"`
		Remove string `json:"remove_labels"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&sent); err != nil {
		s.t.Error(err)
	}
	s.labels = slices.DeleteFunc(s.labels, func(label string) bool { return label == sent.Remove })
	if sent.Add != "" {
		s.labels = append(s.labels, sent.Add)
	}
	s.show(w, r)
}

func (s *server) add(author int, body string) note {
	s.notes = append(s.notes, note{id: len(s.notes) + 1, author: author, body: body})
	return s.notes[len(s.notes)-1]
}

func (s *server) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "20"))
	size = min(size, 100)
	all := slices.Clone(s.notes)
	if query.Get("sort") != "asc" {
		slices.Reverse(all)
	}
	shown := []object{}
	for _, n := range all[min(len(all), (page-1)*size):min(len(all), page*size)] {
		if !n.hidden {
			shown = append(shown, n.json())
		}
	}
	if page*size < len(all) {
		w.Header().Set("X-Next-Page", strconv.Itoa(page+1))
	}
	reply(w, http.StatusOK, shown)
}

func (s *server) create(w http.ResponseWriter, r *http.Request) {
	if body, ok := s.body(w, r); ok {
		reply(w, http.StatusCreated, s.add(botID, body).json())
	}
}

func (s *server) edit(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	n := &s.notes[id-1]
	if n.author != botID {
		s.t.Errorf("note %d of another user was edited", id)
	}
	if body, ok := s.body(w, r); ok {
		n.body = body
		reply(w, http.StatusOK, n.json())
	}
}

// quickAction is stricter than any version of GitLab, some of which overlook some code blocks.
var quickAction = regexp.MustCompile(`(?m)^/.*`)

func (s *server) body(w http.ResponseWriter, r *http.Request) (string, bool) {
	var sent struct{ Body string }
	if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
		s.t.Error(err)
	}
	body := strings.TrimRight(strings.ReplaceAll(sent.Body, "\r", ""), " \n")
	if action := quickAction.FindString(body); action != "" {
		s.t.Errorf("the note could run %q", action)
	}
	if utf8.RuneCountInString(body) > s.limit {
		message := fmt.Sprintf(`400 Bad request - Note {:note=>["is too long (maximum is %d characters)"]}`, s.limit)
		reply(w, http.StatusBadRequest, object{"message": message})
		return "", false
	}
	return body, true
}

func (n note) json() object {
	return object{"id": n.id, "body": n.body, "author": object{"id": n.author}}
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
