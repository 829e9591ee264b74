package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/org/diffbot/internal/pipeline"
	"github.com/org/diffbot/internal/plain"
)

func (a *app) listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list",
		Short: "List the roots that a change affects",
		Example: `  diffbot list --base origin/main
  diffbot list -o json              an array of paths, for a job matrix
  diffbot list --all`,
		Args: cobra.NoArgs,
	}
	options := a.options(command)
	output := "text"
	all := command.Flags().Bool("all", false, "list every root of the head, affected or not")
	choiceFlag(command, &output, "output", "o", "a path on each line, or a JSON array", "text", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		paths, err := pipeline.List(command.Context(), *options, *all)
		if err != nil {
			return err
		}
		if output == "json" {
			return json.NewEncoder(a.Stdout).Encode(paths)
		}
		for _, path := range paths {
			if _, err := fmt.Fprintln(a.Stdout, plain.Line(path)); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}
