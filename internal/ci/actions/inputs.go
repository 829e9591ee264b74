package actions

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// The inputs that set the flag of the same name, by how they are read.
var (
	textInputs   = []string{"context", "kube-version", "schema-catalog", "fail-on", "comment-id"}
	choiceInputs = []string{"mode", "recreate-view"}
	switchInputs = []string{"force", "render-charts", "enable-helm", "remote-bases", "check-images", "labels", "dry-run"}
)

// Inputs are those that no flag can hold.
type Inputs struct {
	Paths []string
	// Kubeconfig is the content of one. A path goes to the flag.
	Kubeconfig []byte
}

// ApplyInputs sets the flag for each input, unless the command line has set it. It returns every
// mistake together, so that these can be published.
func (j *Job) ApplyInputs(flags *pflag.FlagSet) (Inputs, error) {
	var mistakes []error
	for _, name := range textInputs {
		mistakes = append(mistakes, setFlag(flags, name, j.vars.input(name)))
	}
	for _, name := range choiceInputs {
		mistakes = append(mistakes, setFlag(flags, name, strings.ToLower(j.vars.input(name))))
	}
	for _, name := range switchInputs {
		mistakes = append(mistakes, setSwitch(flags, name, j.vars.input(name)))
	}
	path, content, err := kubeconfig(j.vars)
	mistakes = append(mistakes, err, setFlag(flags, "kubeconfig", path), setFlag(flags, "crds", lines(j.vars.input("crds"))...))
	if path == "" && flags.Changed("kubeconfig") {
		content = nil
	}
	return Inputs{Paths: lines(j.vars.input("paths")), Kubeconfig: content}, errors.Join(mistakes...)
}

func setFlag(flags *pflag.FlagSet, name string, values ...string) error {
	if flags.Changed(name) {
		return nil
	}
	for _, value := range values {
		if value == "" {
			continue
		}
		err := flags.Set(name, value)
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
			return fmt.Errorf("the input %s is %q: %w", name, value, invalid.Unwrap())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func setSwitch(flags *pflag.FlagSet, name, value string) error {
	switch word := strings.ToLower(value); word {
	case "", "true", "false":
		return setFlag(flags, name, word)
	}
	mistake := fmt.Errorf("the input %s is %q: use true or false", name, value)
	if name == "dry-run" { // if it is misspelt, nothing is posted
		return errors.Join(mistake, setFlag(flags, name, "true"))
	}
	return mistake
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

// kubeconfig reads the input as an absolute path, or as content.
func kubeconfig(vars variables) (path string, content []byte, err error) {
	value := vars.input("kubeconfig")
	switch {
	case value == "":
		return "", nil, nil
	case strings.Contains(value, "\n"), strings.HasPrefix(value, "{"):
		return "", []byte(value + "\n"), nil
	case strings.HasPrefix(value, "~/"):
		path = filepath.Join(vars("HOME"), value[2:])
	case filepath.IsAbs(value):
		path = value
	default:
		path = filepath.Join(vars.workspace(), value)
	}
	if _, err := os.Stat(path); err != nil {
		// The value may be a credential in another form, and this message goes into the comment.
		return "", nil, errors.New("the input kubeconfig is neither the path of a file nor a kubeconfig in YAML or JSON")
	}
	path, err = filepath.Abs(path)
	return path, nil, err
}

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
