// Command inline runs the stack file's program as an inline program of the Automation API. Tests run
// it in a stack's folder, since the program then shares this process's environment.
//
//	inline up|destroy STACK
package main

import (
	"context"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/program"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

func main() {
	// Pulumi's SDK silences the standard logger.
	logger := log.New(os.Stderr, "", 0)
	if len(os.Args) != 3 {
		logger.Fatal("usage: inline up|destroy STACK")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		logger.Fatal(err)
	}
}

func run(ctx context.Context, command, name string) error {
	config := stackfile.Config{}
	stack, err := auto.SelectStackInlineSource(ctx, name, "shoal", func(ctx *pulumi.Context) error { return program.Deploy(ctx, config) }, auto.WorkDir("."))
	if err != nil {
		return err
	}
	values, err := stack.GetAllConfig(ctx)
	if err != nil {
		return err
	}
	for key, value := range values {
		config[key] = stackfile.Value{Text: value.Value, Secret: value.Secret}
	}
	if command == "destroy" {
		_, err = stack.Destroy(ctx, optdestroy.RunProgram(true))
	} else {
		_, err = stack.Up(ctx)
	}
	return err
}
