package cli

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/pipeline"
)

// dryRun runs "diffbot ci" for a push that changes no manifest, and returns the comment that it prints.
func dryRun(t *testing.T, wantStatus int, env map[string]string, args ...string) string {
	t.Helper()
	dir := filetest.Repository(t, "-- app/a.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n")
	before := filetest.Git(t, dir, "rev-parse", "HEAD")
	after := filetest.Commit(t, dir, "-- README.md --\n")
	temp := t.TempDir()
	filetest.Write(t, temp, "-- event.json --\n"+`{"before": "`+before+`", "after": "`+after+`"}`)
	job := map[string]string{
		"GITHUB_WORKSPACE": dir, "GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": temp + "/event.json", "RUNNER_TEMP": temp,
		"CI_PROJECT_DIR": dir, "CI_COMMIT_BEFORE_SHA": before, "CI_COMMIT_SHA": after,
	}
	var log strings.Builder
	getenv := func(name string) string { return env[name] + job[name] }
	status := Run(t.Context(), append([]string{"ci", "--dry-run"}, args...), Env{Stdout: &log, Stderr: &log, Getenv: getenv})
	if status != wantStatus {
		t.Fatalf("exit status %d, want %d:\n%s", status, wantStatus, &log)
	}
	return log.String()
}

func TestTheActionsDefaultsAreThoseOfTheFlags(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Default string }
	}
	data, err := os.ReadFile("../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(data, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	flags := (&app{}).ciCommand().Flags()
	for name, input := range action.Inputs {
		if name == "paths" || name == "github-token" {
			continue
		}
		if flag := flags.Lookup(name); flag == nil || strings.Trim(flag.DefValue, "[]") != input.Default {
			t.Errorf("the input %s has the default %q, and the flag is %+v", name, input.Default, flag)
		}
	}
}

func TestCINamesABadChoiceAsAnInput(t *testing.T) {
	log := dryRun(t, 2, map[string]string{"INPUT_MODE": "prod"})
	if want := `the input mode is "prod": use one of`; !strings.Contains(log, want) {
		t.Errorf("no %q in:\n%s", want, log)
	}
}

func TestCIRunsInGitLab(t *testing.T) {
	log := dryRun(t, 0, map[string]string{"GITLAB_CI": "true"})
	if !strings.Contains(log, "no changes") || strings.Contains(log, "::stop-commands") {
		t.Errorf("got:\n%s", log)
	}
}

func TestTheLocalCommandHasTheJobsOptionsAndNoCredential(t *testing.T) {
	command := (&app{}).ciCommand()
	shared := []string{"--force", "--enable-helm", "--crds=a", "--crds=b", "--token=CANARY", "--schema-catalog=https://me:CANARY@example.com/s"}
	if err := command.Flags().Parse(shared); err != nil {
		t.Fatal(err)
	}
	var options pipeline.Options
	options.Paths = []string{"-app"}
	options.Kubeconfig.Content = []byte("CANARY")
	got := strings.Join(diffArgs(command.Flags(), options), " ")
	if want := "--mode=live --force=true --crds=a --crds=b --schema-catalog=https://example.com/s --enable-helm=true -- -app"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
