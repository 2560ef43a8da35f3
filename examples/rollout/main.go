// Rollout drives several stacks of a Shoal project through the Automation API. It previews all of
// them, so that an edit which one refuses reaches none. Then it updates them in order, stops at the
// first failure, and prints where each database is.
//
//	go run ./examples/rollout . staging prod
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: rollout PROJECT-FOLDER STACK...")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := rollOut(ctx, os.Args[1], os.Args[2:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "rollout:", err)
		os.Exit(1)
	}
}

func rollOut(ctx context.Context, project string, names []string) error {
	var stacks []auto.Stack
	for _, name := range names {
		// Not created if missing: `pulumi stack init` is where a secrets provider is chosen.
		stack, err := auto.SelectStackLocalSource(ctx, name, project)
		if err != nil {
			return fmt.Errorf("selecting %s: %w", name, err)
		}
		if _, err := stack.Preview(ctx); err != nil {
			return fmt.Errorf("the preview of %s failed, so no stack has changed: %w", name, err)
		}
		stacks = append(stacks, stack)
	}
	for _, stack := range stacks {
		result, err := stack.Up(ctx, optup.ProgressStreams(os.Stderr))
		if err != nil {
			return fmt.Errorf("the update of %s failed, so the stacks after it have not changed: %w", stack.Name(), err)
		}
		if err := printEndpoints(stack.Name(), result.Outputs); err != nil {
			return fmt.Errorf("reading the outputs of %s: %w", stack.Name(), err)
		}
	}
	return nil
}

func printEndpoints(stack string, outputs auto.OutputMap) error {
	encoded, err := json.Marshal(outputs["tidbEndpoints"].Value)
	if err != nil {
		return err
	}
	var sites map[string]map[string]struct {
		Host string
		Port int
	}
	if err := json.Unmarshal(encoded, &sites); err != nil {
		return err
	}
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		for _, name := range slices.Sorted(maps.Keys(sites[site])) {
			fmt.Printf("%s %s %s %s:%d\n", stack, site, name, sites[site][name].Host, sites[site][name].Port)
		}
	}
	return nil
}
