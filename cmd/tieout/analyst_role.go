package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tieout/tieout/sink"
)

func printAnalystRole(in *invocation) error {
	database := in.flags.String("database", "tieout", "the `name` of Tieout's database")
	role := in.flags.String("role", "tieout_analyst", "the role's `name`")
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	if *database == "" || *role == "" {
		return errors.New("--database and --role cannot be empty")
	}
	_, err := fmt.Fprintln(in.stdout, strings.Join(sink.AnalystRole(*role, *database), ";\n")+";")
	return err
}
