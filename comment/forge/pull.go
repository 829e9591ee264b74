package forge

import (
	"cmp"
	"fmt"
	"strings"
)

// A PullRequest has the form that GitHub and Gitea give it, in their APIs and in events.
type PullRequest struct {
	Number int    `json:"number"`
	Head   Branch `json:"head"`
	Base   Branch `json:"base"`
}

// A Branch is one side of a pull request.
type Branch struct {
	Ref  string     `json:"ref"`
	SHA  string     `json:"sha"`
	Repo Repository `json:"repo"`
}

// A Repository has no name if it is a fork that was deleted.
type Repository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	URL           string `json:"url"`
}

// Name is owner/name, or empty. The pull requests of a workflow run have it only in the address.
func (r Repository) Name() string {
	_, name, _ := strings.Cut(r.URL, "/repos/")
	return cmp.Or(r.FullName, name)
}

// SplitName returns the two parts of owner/name.
func SplitName(repository string) (owner, name string, err error) {
	owner, name, _ = strings.Cut(repository, "/")
	if owner == "" || name == "" {
		return "", "", fmt.Errorf("the repository %q is not of the form owner/name", repository)
	}
	return owner, name, nil
}
