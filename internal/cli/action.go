package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/ci/actions"
	"github.com/org/diffbot/internal/ci/gitlabci"
	"github.com/org/diffbot/internal/pipeline"
	"github.com/org/diffbot/internal/secret"
)

func (a *app) ciEnv() ci.Env {
	return ci.Env{Getenv: a.Getenv, Stdout: a.Stdout, Stderr: a.Stderr}
}

func (a *app) ciCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ci [PATH...]",
		Short: "Run as a CI job: diff the event's commits and post the comment",
		Long: `Run as a job of GitHub, Gitea or Forgejo Actions, or of GitLab CI. It takes the
commits from the job's variables, prints the report, and keeps one comment on
the pull request up to date. In Actions it also reads the inputs in INPUT_*,
and writes outputs and a job summary. In GitLab it comments with GITLAB_TOKEN.

On a pull request with the label diffbot:accepted, it exits with 0 whatever it
finds, unless the run itself fails.`,
		Example: `  diffbot ci
  diffbot ci apps/prod --fail-on fails,risky,unchecked --comment-id prod`,
	}
	shared := a.diffFlags(command, "fails,data-loss,unchecked")
	var settings ci.Settings
	flags := command.Flags()
	flags.Lookup("base").Usage = "the `revision` before the change (default: the event's)"
	flags.Lookup("head").Usage = "the `revision` after the change (default: the event's)"
	flags.StringVar(&settings.CommentID, "comment-id", "default", "which of several comments to write, by `ID`")
	flags.BoolVar(&settings.Labels, "labels", false, "keep one label with the outcome, such as diffbot:routine, on the pull request")
	flags.BoolVar(&settings.DryRun, "dry-run", false, "print the comment and do not post it")
	flags.StringVar(&settings.ReportDir, "report-dir", "", "the `folder` for report.json and report.html, and in GitLab for code-quality.json")

	command.Run = func(command *cobra.Command, paths []string) {
		provider, inputs, inputErr := detectProvider(a.ciEnv(), flags)
		if len(paths) == 0 {
			paths = inputs.Paths
		}
		var failOnErr error
		settings.FailOn, failOnErr = summary.ParseFailOn(shared.failOn)
		settings.Err = errors.Join(inputErr, failOnErr)
		settings.Output = shared.output
		options := shared.run(paths)
		options.Kubeconfig.Content = inputs.Kubeconfig
		settings.DiffArgs = diffArgs(flags, options)
		a.status = ci.Run(command.Context(), provider, settings, func(ctx context.Context, request ci.Request) (diff.Report, error) {
			return pipeline.Run(ctx, withRequest(options, request))
		})
	}
	return command
}

// detectProvider returns the CI system that the process runs in. An Action's inputs set flags.
func detectProvider(env ci.Env, flags *pflag.FlagSet) (ci.Provider, actions.Inputs, error) {
	if gitlabci.Running(env) {
		return gitlabci.New(env), actions.Inputs{}, nil
	}
	job := actions.New(env)
	inputs, err := job.ApplyInputs(flags)
	return job, inputs, err
}

// withRequest fills in what the event decides. --base and --head come before its commits.
func withRequest(options pipeline.Options, request ci.Request) pipeline.Options {
	options.Dir = request.Dir
	options.Base = cmp.Or(options.Base, request.Base)
	options.Head = cmp.Or(options.Head, request.Head)
	options.ConfigFrom = request.BaseTip
	options.Fork = request.Fork
	options.InCI = true
	options.Aliases = request.Aliases
	return options
}

// reportFlags change the report, and mean the same on a reviewer's machine. Those that may hold a credential are not among them.
var reportFlags = []string{
	"mode", "context", "kube-version", "force", "crds", "schema-catalog", "render-charts", "enable-helm", "remote-bases",
	"check-images", "recreate-view", "filename", "kustomize", "recursive", "selector", "namespace", "server-side", "field-manager", "prune",
}

// diffArgs returns the arguments that make "diffbot diff" give the job's report.
func diffArgs(flags *pflag.FlagSet, options pipeline.Options) []string {
	var args []string
	// The job's kubeconfig implies this mode, and the reviewer has another.
	if options.Mode == "" && (options.Kubeconfig.Path != "" || options.Kubeconfig.Content != nil) {
		args = append(args, "--mode=live")
	}
	for _, name := range reportFlags {
		flag := flags.Lookup(name)
		if flag.Value.String() == flag.DefValue {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+name+"="+secret.DropCredentials(value))
		}
	}
	if slices.ContainsFunc(options.Paths, func(path string) bool { return strings.HasPrefix(path, "-") }) {
		args = append(args, "--")
	}
	return append(args, options.Paths...)
}

func (a *app) postCommand() *cobra.Command {
	var pullRequest int
	var commentID string
	command := &cobra.Command{
		Use:   "post FILE",
		Short: "Post a saved JSON report as the pull request's comment",
		Long: `Post a saved JSON report, such as from a workflow_run job on behalf of a fork.
The file is not trusted: it goes only to the pull request whose head is the
event's commit.`,
		Example: "  diffbot post report.json --comment-id production",
		Args:    cobra.ExactArgs(1),
		Run: func(command *cobra.Command, args []string) {
			a.status = actions.New(a.ciEnv()).Post(command.Context(), args[0], pullRequest, commentID)
		},
	}
	command.Flags().IntVar(&pullRequest, "pr", 0, "the pull request's `number` (default: the report's, else the event's)")
	command.Flags().StringVar(&commentID, "comment-id", "default", "which of several comments to write, by `ID`")
	return command
}
