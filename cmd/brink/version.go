package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/result"
)

// release is set by the linker in release archives.
var release string

// version is the release's, or the one that the go command recorded: a tag or a commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the vector width in use",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kernels := `one lane ("make install" builds the faster vector kernels)`
			if bits := lanes.Bits(); bits > 0 {
				kernels = fmt.Sprintf("%d-bit vectors", bits)
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "brink %s (%s, %s/%s)\nkernels: %s\nresult format: %d\n",
				version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernels, result.Format)
			return err
		},
	}
}
