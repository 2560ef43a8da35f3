// Command shoal checks stack files offline, with the rules that `pulumi preview` applies.
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/shoal-iac/shoal/internal/stackfile"
)

const exitRejected, exitUsage = 1, 2

// errRejected ends a command that has already said why.
var errRejected = errors.New("rejected")

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "shoal",
		Short:         "Check Shoal stack files, offline",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(validateCommand(), diffCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch command, err := root.ExecuteC(); {
	case errors.Is(err, errRejected):
		return exitRejected
	case err != nil:
		root.PrintErrf("shoal: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return exitUsage
	}
	return 0
}

// load reads a stack file and prints what is wrong with it.
func load(command *cobra.Command, path string, warn bool) (stackfile.File, bool) {
	config, err := read(path)
	if err != nil {
		command.PrintErrf("%s: %v\n", path, err)
		return stackfile.File{}, false
	}
	file, problems := stackfile.Load(config)
	for _, found := range problems.Errors {
		command.PrintErrf("%s: %s\n", path, found)
	}
	for _, found := range problems.Warnings {
		if warn {
			command.PrintErrf("%s: warning: %s\n", path, found)
		}
	}
	return file, len(problems.Errors) == 0
}

func read(path string) (stackfile.Config, error) {
	content, err := os.ReadFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot be read: %w", cause.Err)
	} else if err != nil {
		return nil, err
	}
	return stackfile.Parse(content)
}
