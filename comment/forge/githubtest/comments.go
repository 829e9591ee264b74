package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A Comment is a comment that a server holds.
type Comment struct {
	ID, PullRequest int
	Author, Body    string
}

// URL is the comment's address on the web.
func (c Comment) URL() string {
	return fmt.Sprintf("https://github.example/%s/pull/%d#issuecomment-%d", Repository, c.PullRequest, c.ID)
}

func (c Comment) json() jsonObject {
	return jsonObject{"id": c.ID, "body": c.Body, "html_url": c.URL(), "user": jsonObject{"login": c.Author}}
}

// AddComment adds a comment as if author had written it.
func (s *Server) AddComment(pullRequest int, author, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(pullRequest, author, body)
}

// Comments returns the comments of a pull request, oldest first.
func (s *Server) Comments(pullRequest int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.commentsOn(pullRequest)
}

func (s *Server) add(pullRequest int, author, body string) Comment {
	comment := Comment{len(s.comments) + 1, pullRequest, author, body}
	s.comments = append(s.comments, comment)
	return comment
}

func (s *Server) commentsOn(pullRequest int) []Comment {
	return slices.DeleteFunc(slices.Clone(s.comments), func(c Comment) bool { return c.PullRequest != pullRequest })
}

func (s handlers) listComments(w http.ResponseWriter, r *http.Request) {
	pull, ok := s.pull(w, r)
	if !ok {
		return
	}
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	size, _ := strconv.Atoi(r.URL.Query().Get("per_page"))
	page, size = max(page, 1), min(cmp.Or(size, 30), 100)
	all, shown := s.commentsOn(pull.Number), []jsonObject{}
	for _, comment := range all[min(len(all), (page-1)*size):min(len(all), page*size)] {
		shown = append(shown, comment.json())
	}
	if page*size < len(all) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?per_page=%d&page=%d>; rel="next"`, r.Host, r.URL.Path, size, page+1))
	}
	reply(w, http.StatusOK, shown)
}

func (s handlers) createComment(w http.ResponseWriter, r *http.Request) {
	pull, ok := s.pull(w, r)
	if !ok {
		return
	}
	if body, ok := s.body(w, r); ok {
		reply(w, http.StatusCreated, s.add(pull.Number, s.Login, body).json())
	}
}

func (s handlers) editComment(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(s.comments) {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	comment := &s.comments[id-1]
	if comment.Author != s.Login {
		// GitHub lets a token with write access do this.
		s.t.Errorf("%s edited a comment by %s", s.Login, comment.Author)
	}
	if body, ok := s.body(w, r); ok {
		comment.Body = body
		reply(w, http.StatusOK, comment.json())
	}
}

func (s handlers) body(w http.ResponseWriter, r *http.Request) (string, bool) {
	var comment struct{ Body string }
	if err := json.NewDecoder(r.Body).Decode(&comment); err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
		return "", false
	}
	if utf8.RuneCountInString(comment.Body) > s.BodyLimit {
		cause := jsonObject{"field": "body", "message": fmt.Sprintf("Body is too long (maximum is %d characters)", s.BodyLimit)}
		reply(w, http.StatusUnprocessableEntity, jsonObject{"message": "Validation Failed", "errors": []jsonObject{cause}})
		return "", false
	}
	return comment.Body, true
}
