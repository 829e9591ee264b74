package actions

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
)

// variables are those that the runner sets.
type variables func(name string) string

func (v variables) input(name string) string {
	return strings.TrimSpace(v("INPUT_" + strings.ToUpper(name)))
}

func (v variables) workspace() string { return cmp.Or(v("GITHUB_WORKSPACE"), ".") }

func (v variables) repository() string { return v("GITHUB_REPOSITORY") }

func (v variables) repositoryURL() string {
	server := strings.TrimRight(v("GITHUB_SERVER_URL"), "/")
	if server == "" || v.repository() == "" {
		return ""
	}
	return server + "/" + v.repository()
}

// token reads Gitea's own variables only there, so that no token goes to another forge.
func (v variables) token() string {
	token := cmp.Or(v.input("github-token"), v("GITHUB_TOKEN"))
	if isGitea(v) {
		return cmp.Or(token, v("GITEA_TOKEN"), v("FORGEJO_TOKEN"))
	}
	return token
}

// appendTo adds to the file that a variable names, if it is set. go-githubactions would panic
// where it is not, or cannot be written.
func (v variables) appendTo(variable, text string) error {
	path := v(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", variable, err)
	}
	return nil
}
