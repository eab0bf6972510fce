package main

import "github.com/spf13/cobra"

func newLearn() *cobra.Command { return &cobra.Command{Use: "learn MODEL", Hidden: true} }
