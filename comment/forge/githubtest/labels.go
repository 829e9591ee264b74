package githubtest

import (
	"encoding/json"
	"net/http"
	"slices"
)

// SetLabels replaces the labels of a pull request.
func (s *Server) SetLabels(pullRequest int, names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.labels[pullRequest] = names
}

// Labels returns the labels of a pull request, oldest first.
func (s *Server) Labels(pullRequest int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.labels[pullRequest])
}

func (s handlers) labelsJSON(pullRequest int) []jsonObject {
	labels := []jsonObject{}
	for _, name := range s.labels[pullRequest] {
		labels = append(labels, jsonObject{"name": name})
	}
	return labels
}

func (s handlers) addLabels(w http.ResponseWriter, r *http.Request) {
	pull, ok := s.pull(w, r)
	if !ok {
		return
	}
	var names []string
	if err := json.NewDecoder(r.Body).Decode(&names); err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
		return
	}
	for _, name := range names {
		if !slices.Contains(s.labels[pull.Number], name) {
			s.labels[pull.Number] = append(s.labels[pull.Number], name)
		}
	}
	reply(w, http.StatusOK, s.labelsJSON(pull.Number))
}

func (s handlers) removeLabel(w http.ResponseWriter, r *http.Request) {
	pull, ok := s.pull(w, r)
	if !ok {
		return
	}
	i := slices.Index(s.labels[pull.Number], r.PathValue("name"))
	if i < 0 {
		refuse(w, http.StatusNotFound, "Label does not exist")
		return
	}
	s.labels[pull.Number] = slices.Delete(s.labels[pull.Number], i, i+1)
	reply(w, http.StatusOK, s.labelsJSON(pull.Number))
}
