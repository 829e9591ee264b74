package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/pipeline"
)

func (a *app) actionEnv() ci.Env {
	return ci.Env{Getenv: a.Getenv, Stdout: a.Stdout, Stderr: a.Stderr}
}

func (a *app) ciCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ci",
		Short: "Run as the GitHub Action: diff the event's commits and post the comment",
		Long: `Run as the GitHub Action. It reads its inputs from INPUT_* and the event from
GITHUB_* variables, writes outputs and a job summary, and keeps one comment on
the pull request up to date.`,
		Example: "  env INPUT_DRY-RUN=true diffbot ci",
		Args:    cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			a.status = ci.CI(command.Context(), a.actionEnv(), a.runRequest)
		},
	}
}

func (a *app) runRequest(ctx context.Context, request ci.Request) (diff.Report, error) {
	return pipeline.Run(ctx, pipeline.Options{
		Dir: request.Dir, Paths: request.Paths, Base: request.Base, Head: request.Head,
		Mode: request.Mode, Context: request.Context, KubeVersion: request.KubeVersion,
		Kubeconfig: cluster.Kubeconfig{Path: request.KubeconfigPath, Content: request.KubeconfigContent},
		Force:      request.Force, FullRecreate: request.FullRecreate, CRDs: request.CRDs,
		RemoteBases: request.RemoteBases, Helm: request.EnableHelm,
		ConfigFrom: request.BaseTip, Fork: request.Fork, Sandboxes: a.Sandboxes,
	})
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
			a.status = ci.Post(command.Context(), a.actionEnv(), args[0], pullRequest, commentID)
		},
	}
	command.Flags().IntVar(&pullRequest, "pr", 0, "the pull request's `number` (default: the report's)")
	command.Flags().StringVar(&commentID, "comment-id", "default", "which of several comments to write, by `ID`")
	return command
}
