package main

import "github.com/spf13/cobra"
import "github.com/riposte-irs/riposte/host/plugin"

func newMTD(*plugin.Loader) *cobra.Command { return &cobra.Command{Use: "mtd SCENARIO", Hidden: true} }
