package cli

import (
	"github.com/spf13/cobra"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/comment/terminal"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/pipeline"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [PATH...]",
		Short: "Show what would change; posts nothing",
		Long: `Show what would change. A PATH is a kustomization, a chart, a folder of
manifests or a file. With no PATH, diffbot finds all that the change affects.
It also takes the other flags of kubectl diff, such as --as and --token.

Exit status: 0 if nothing matches --fail-on, 1 if something does,
2 if an object is rejected, the head does not build or the run fails.`,
		Example: `  diffbot diff                                  this branch against the default one
  diffbot diff apps/prod --base v1.2 -o json    one root against a tag
  diffbot diff new --base-dir old               two folders
  diffbot diff apps/prod --context prod         against a cluster, with dry runs
  diffbot diff apps/prod --mode mirror          against a cluster, with reads only
  diffbot diff --server-side -f job.yaml        in place of kubectl diff`,
	}
	flags := a.diffFlags(command, "any")
	command.RunE = func(command *cobra.Command, paths []string) error {
		failing, err := summary.ParseFailOn(flags.failOn)
		if err != nil {
			return err
		}
		progress := terminal.NewProgress(a.Stderr)
		options := flags.run(paths)
		options.Progress = progress.Update
		report, err := pipeline.Run(command.Context(), options)
		progress.Stop()
		isInterrupted := command.Context().Err() != nil
		hasOnlyError := err != nil && flags.output == "text"
		if isInterrupted || hasOnlyError {
			return err
		}
		if err != nil {
			report.Error = err.Error()
		}
		a.status = summary.ExitStatus(report, failing)
		return a.print(report, flags.output)
	}
	return command
}

func (a *app) print(report diff.Report, output string) error {
	if output != "text" {
		// These forms go to a file or a program, so whoever watches needs the errors too.
		a.complain(report.Error)
		for _, target := range report.Targets {
			if target.Error != "" {
				a.complain(target.Name + ": " + target.Error)
			}
		}
	}
	return comment.Write(a.Stdout, report, output, terminal.UseColor(a.Stdout, a.Getenv))
}
