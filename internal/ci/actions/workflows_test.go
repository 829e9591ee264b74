package actions

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type step struct {
	ID, Uses string
	With     map[string]any
	Env      map[string]string
}

var ownWorkflows = []string{".github/workflows/ci.yml", ".github/workflows/release.yml"}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(root + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// stepsOf returns the steps of a workflow or of a composite action.
func stepsOf(t *testing.T, text string) []step {
	t.Helper()
	var file struct {
		Runs struct{ Steps []step }
		Jobs map[string]struct{ Steps []step }
	}
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	steps := file.Runs.Steps
	for _, job := range file.Jobs {
		steps = append(steps, job.Steps...)
	}
	return steps
}

func documentedWorkflows(t *testing.T) []string {
	var workflows []string
	pages := readFile(t, "docs/action.md") + readFile(t, "docs/required-check.md")
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(pages, -1) {
		if strings.Contains(block[1], "\njobs:") {
			workflows = append(workflows, block[1])
		}
	}
	return workflows
}

// A policy that requires full commit SHAs also applies to the actions that an action uses.
func TestActionsArePinnedToCommits(t *testing.T) {
	pinned := regexp.MustCompile(`@[0-9a-f]{40}$`)
	for _, name := range append([]string{"action.yml", "setup/action.yml"}, ownWorkflows...) {
		for _, step := range stepsOf(t, readFile(t, name)) {
			if step.Uses != "" && !pinned.MatchString(step.Uses) {
				t.Errorf("%s uses %s", name, step.Uses)
			}
		}
	}
}

func TestNoActionRunsOnNode20(t *testing.T) {
	old := regexp.MustCompile(`uses: actions/\S+(@| # )v[1-4]\b`)
	for _, name := range append([]string{"action.yml", "setup/action.yml", "docs/action.md", "docs/required-check.md"}, ownWorkflows...) {
		if found := old.FindString(readFile(t, name)); found != "" {
			t.Errorf("%s %s", name, found)
		}
	}
}

func TestWorkflowsBuildWithTheNewestPatchOfGo(t *testing.T) {
	minor := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(readFile(t, "go.mod"))[1]
	for _, name := range ownWorkflows {
		for _, step := range stepsOf(t, readFile(t, name)) {
			newest := step.With["go-version"] == minor+".x" && step.With["check-latest"] == true
			if strings.HasPrefix(step.Uses, "actions/setup-go@") && !newest {
				t.Errorf("%s sets up Go with %v", name, step.With)
			}
		}
	}
}

// Dependabot's pull requests come from the repository itself, and still get no secrets.
func TestExamplesUseTheSandboxWithoutTheirKubeconfig(t *testing.T) {
	examples := 0
	for _, workflow := range documentedWorkflows(t) {
		for _, step := range stepsOf(t, workflow) {
			if step.With["kubeconfig"] == nil {
				continue
			}
			examples++
			if mode, _ := step.With["mode"].(string); !strings.HasSuffix(mode, "|| 'sandbox' }}") {
				t.Errorf("an example has the mode %q", mode)
			}
		}
	}
	if examples == 0 {
		t.Error("no example has a kubeconfig")
	}
}

func TestActionlintAcceptsTheWorkflows(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("needs actionlint")
	}
	workflows := documentedWorkflows(t)
	for _, name := range ownWorkflows {
		workflows = append(workflows, readFile(t, name))
	}
	for _, workflow := range workflows {
		lint := exec.Command("actionlint", "-")
		lint.Stdin = strings.NewReader(workflow)
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
}

func TestShellcheckAcceptsTheScripts(t *testing.T) {
	if _, err := exec.LookPath("shellcheck"); err != nil {
		t.Skip("needs shellcheck")
	}
	lint := exec.Command("bash", "-c", "shellcheck .ci/run setup/*.sh")
	lint.Dir = root
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
