package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/riposte-irs/riposte/host"
)

func newCheck() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check MODEL",
		Short: "Find every mistake in a model",
		Long: `Check reports every mistake in a model with its place, and is silent if there is none.

It also runs the model from its initial state, its scenarios and its alert rules, to find values that
leave their range, loops that gain reward and actions that can never run. Warnings alone exit with 0.`,
		Example: `  riposte check model.yaml
  riposte check model.yaml --json`,
		Args:              oneArgument("model file"),
		ValidArgsFunction: completeModelFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			name, source, err := readYAML(cmd, args[0])
			if err != nil {
				return err
			}
			found, err := host.Check(cmd.Context(), name, source)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd, found)
			} else if len(found.Diagnostics) > 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), found.Diagnostics.Error())
			}
			if found.Diagnostics.HasErrors() {
				return &exitError{exitBadInput, err}
			}
			if !found.Complete && !asJSON {
				fmt.Fprintln(cmd.ErrOrStderr(), "note: the model is too large for check to try every state; plan tries the rest")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of model files, for editors",
		Example: `  riposte schema > model.schema.json

Then start a model with this line, for completion and hints in editors that use the YAML language server:

  # yaml-language-server: $schema=model.schema.json`,
		Args: cobra.NoArgs,
		Run:  func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), host.Schema()) },
	}
}
