package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/pipeline"
	"github.com/org/diffbot/internal/summary"
	"github.com/org/diffbot/internal/terminal"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [PATH...]",
		Short: "Show what would change; posts nothing",
		Long: `Show what would change. A PATH is a kustomization, a folder of manifests or a
file. With no PATH, diffbot finds the roots that the change affects.

Exit status: 0 if nothing that --fail-on names changes, 1 if something does,
2 if an object is rejected, the head does not build or the run fails.`,
		Example: `  diffbot diff                                  this branch against the default one
  diffbot diff apps/prod --base v1.2 -o json    one root against a tag
  diffbot diff new --base-dir old               two folders
  diffbot diff apps/prod --context prod         against a cluster, with dry runs
  diffbot diff apps/prod --mode mirror          against a cluster, with reads only
  diffbot diff --server-side -f job.yaml        in place of kubectl diff`,
	}
	options := a.options(command)
	output, view, failOn := "text", "compact", "any"
	flags := command.Flags()
	choiceFlag(command, &output, "output", "o", "how to print the report", "text", "markdown", "json")
	choiceFlag(command, &view, "recreate-view", "", "show only what differs, or the whole object deleted and created", "compact", "full")
	flags.StringVar(&failOn, "fail-on", failOn, "exit 1 on any change, on none, or on a `list` of actions such as recreate,delete")
	choiceFlag(command, &options.Mode, "mode", "", "who judges (default: live with --kubeconfig, --context, -f or -k, else sandbox)", config.Modes...)
	flags.StringVar(&options.Kubeconfig.Path, "kubeconfig", "", "the kubeconfig `file`")
	flags.StringVar(&options.Context, "context", "", "the kubeconfig context's `name`")
	choiceFlag(command, &options.KubeVersion, "kube-version", "", "what the sandbox emulates (default: the cluster's, or the newest)", a.Sandboxes.Versions...)
	flags.BoolVar(&options.Force, "force", false, "the deployer recreates objects whose immutable fields change")
	objectFlags(command, options)
	flags.BoolVar(&options.ServerSide, "server-side", false, "apply server-side, however the object was last applied")
	flags.Bool("force-conflicts", false, "accepted as in kubectl; diffbot always takes conflicting fields over")
	flags.StringVar(&options.FieldManager, "field-manager", "", "apply under this `name` (default: the deployer's)")

	command.RunE = func(command *cobra.Command, paths []string) error {
		failing, err := summary.ParseFailOn(failOn)
		if err != nil {
			return err
		}
		progress := terminal.NewProgress(a.Stderr)
		options.Paths, options.FullRecreate, options.Progress = paths, view == "full", progress.Update
		report, err := pipeline.Run(command.Context(), *options)
		if progress.Stop(); command.Context().Err() != nil || err != nil && output == "text" {
			return err
		}
		if err != nil {
			report.Error = err.Error()
		}
		a.status = summary.ExitStatus(report, failing)
		return a.print(report, output)
	}
	return command
}

func (a *app) print(report diff.Report, output string) error {
	if output == "text" {
		return terminal.Write(a.Stdout, report, terminal.UseColor(a.Stdout, a.Getenv))
	}
	// These forms go to a file or a program, so whoever watches needs the faults too.
	a.complain(report.Error)
	for _, target := range report.Targets {
		if target.Error != "" {
			a.complain(target.Name + ": " + target.Error)
		}
	}
	if output == "markdown" {
		_, err := io.WriteString(a.Stdout, comment.Markdown(report, "default"))
		return err
	}
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
