package githubtest

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/org/diffbot/comment/forge"
)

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
		reply(w, http.StatusOK, pull)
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
