package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"bucketsink/internal/commit"
)

// version is set by the Makefile.
var version string

func releaseName() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return build.Main.Version
	}
	return version
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(verb *cobra.Command, _ []string) {
			fmt.Fprintf(verb.OutOrStdout(), "bucketsink %s (%s, %s/%s, state format %d)\n",
				releaseName(), runtime.Version(), runtime.GOOS, runtime.GOARCH, commit.Version)
		},
	}
}
