package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bucketsink/internal/config"
)

// configSource is the flags that every verb takes.
type configSource struct {
	file string
	sets []string
}

func (s *configSource) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVarP(&s.file, "config", "c", "", "the job's TOML `file` (default: $BUCKETSINK_CONFIG, then ./config.toml)")
	flags.StringArrayVar(&s.sets, "set", nil, "override one setting, as `key=value`; may be repeated")
	_ = root.MarkPersistentFlagFilename("config", "toml") // fails only for an unknown flag
}

func (s *configSource) load() (*config.Config, error) {
	return config.Load(cmp.Or(s.file, os.Getenv("BUCKETSINK_CONFIG"), "config.toml"), s.sets)
}

// onlyFlags refuses arguments, of which the commonest is a config without its -c.
func onlyFlags(verb *cobra.Command, args []string) error {
	if len(args) > 0 && strings.HasSuffix(args[0], ".toml") {
		return fmt.Errorf("name the config with -c: %s -c %s", verb.CommandPath(), args[0])
	}
	return cobra.NoArgs(verb, args)
}
