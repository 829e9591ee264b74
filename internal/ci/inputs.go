package ci

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/summary"
)

type inputs struct {
	request   Request
	failOn    summary.FailOn
	commentID string
	dryRun    bool
}

// inputs returns what it could read together with every mistake, so that these can be published.
func (j *job) inputs() (inputs, error) {
	var mistakes []error
	choice := func(name, fallback string, allowed ...string) string {
		value := j.runner.GetInput(name)
		if value != "" && !slices.Contains(allowed, strings.ToLower(value)) {
			mistakes = append(mistakes, fmt.Errorf("the input %s is %q: use %s", name, value, strings.Join(allowed, " or ")))
		}
		return cmp.Or(strings.ToLower(value), fallback)
	}
	flag := func(name, fallback string) bool { return choice(name, fallback, "true", "false") != "false" }

	in := inputs{
		commentID: j.runner.GetInput("comment-id"),
		dryRun:    flag("dry-run", "false"), // a misspelt value posts nothing
		request: Request{
			Dir:          j.workspace(),
			Paths:        lines(j.runner.GetInput("paths")),
			CRDs:         lines(j.runner.GetInput("crds")),
			Mode:         choice("mode", "", "sandbox", "live", "mirror"),
			Context:      j.runner.GetInput("context"),
			KubeVersion:  j.runner.GetInput("kube-version"),
			Force:        flag("force", "false"),
			EnableHelm:   flag("enable-helm", "false"),
			RemoteBases:  flag("remote-bases", "true"),
			FullRecreate: choice("recreate-view", "compact", "compact", "full") == "full",
		},
	}
	var failOnErr, kubeconfigErr error
	in.failOn, failOnErr = summary.ParseFailOn(cmp.Or(j.runner.GetInput("fail-on"), "none"))
	in.request.KubeconfigPath, in.request.KubeconfigContent, kubeconfigErr = j.kubeconfig()
	return in, errors.Join(append(mistakes, failOnErr, kubeconfigErr)...)
}

func lines(input string) []string {
	var values []string
	for line := range strings.Lines(input) {
		if value := strings.TrimSpace(line); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (j *job) kubeconfig() (path string, content []byte, err error) {
	value := j.runner.GetInput("kubeconfig")
	switch {
	case value == "":
		return "", nil, nil
	case strings.Contains(value, "\n"), strings.HasPrefix(value, "{"):
		return "", []byte(value + "\n"), nil
	case strings.HasPrefix(value, "~/"):
		path = filepath.Join(j.Getenv("HOME"), value[2:])
	case filepath.IsAbs(value):
		path = value
	default:
		path = filepath.Join(j.workspace(), value)
	}
	if _, err := os.Stat(path); err != nil {
		// The value may be a credential in another form, and this message goes into the comment.
		return "", nil, errors.New("the input kubeconfig is neither the path of a file nor a kubeconfig in YAML or JSON")
	}
	path, err = filepath.Abs(path)
	return path, nil, err
}
