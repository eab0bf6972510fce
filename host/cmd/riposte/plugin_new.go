package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/riposte-irs/riposte/host/plugin/scaffold"
)

func newPluginNew() *cobra.Command {
	var kind, checkout string
	cmd := &cobra.Command{
		Use:   "new DIR --kind executor|strategy",
		Short: "Write a working Go plugin to start from",
		Example: `  riposte plugin new my-firewall --kind executor
  riposte plugin new my-schedule --kind strategy --sdk ~/src/riposte`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if kind == "" {
				return badInput("new needs --kind executor or --kind strategy")
			}
			if checkout == "" {
				if checkout = findCheckout(); checkout == "" {
					return badInput("the SDK is not published, so name a checkout of Riposte with --sdk")
				}
			}
			if err := scaffold.Write(args[0], kind, checkout); err != nil {
				return &exitError{exitBadInput, err}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote a working %s to %s. Run go test ./... there, and see its README.md.\n", kind, args[0])
			return nil
		},
	}
	cmd.Flags().StringVar(&kind, "kind", "", "`executor` or strategy")
	cmd.Flags().StringVar(&checkout, "sdk", "", "take the SDK from this `CHECKOUT` of Riposte (default the one that you are in, or that built this command)")
	complete(cmd, "kind", cobra.FixedCompletions([]string{"executor", "strategy"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// findCheckout looks above the working folder, this program and its source. It returns "" for none.
func findCheckout() string {
	here, _ := os.Getwd()
	program, _ := os.Executable()
	_, source, _, _ := runtime.Caller(0)
	for _, at := range []string{here, program, source} {
		for ; filepath.IsAbs(at) && at != filepath.Dir(at); at = filepath.Dir(at) {
			if scaffold.IsCheckout(at) {
				return at
			}
		}
	}
	return ""
}
