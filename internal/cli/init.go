package cli

import (
	"github.com/spf13/cobra"

	"github.com/org/diffbot/internal/pipeline"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Print a .diffbot.yaml, with a comment on all that diffbot cannot see",
		Long: `Print a configuration for this repository. It has a comment on each thing that
diffbot cannot see there, and below it the entry that would mend that. Uncomment
the entries that are true. No file is written, and no cluster is used.

The settings of an existing .diffbot.yaml are kept. A shell empties the file that
output is sent to, so send it to another one.`,
		Example: "  diffbot init > draft.yaml && mv draft.yaml .diffbot.yaml",
		Args:    cobra.NoArgs,
	}
	options := a.options(command)
	// Only the head matters. This fails only for a flag that does not exist.
	_ = command.Flags().MarkHidden("base")
	command.RunE = func(command *cobra.Command, _ []string) error {
		draft, err := pipeline.Draft(command.Context(), *options)
		if err == nil {
			_, err = a.Stdout.Write(draft)
		}
		return err
	}
	return command
}
