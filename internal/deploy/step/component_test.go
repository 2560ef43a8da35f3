package step_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

// pool is a component with one machine, and a step that stores its size.
type pool struct {
	pulumi.ResourceState
	// last is the size that the state had.
	last *int
}

type poolArgs struct {
	token   string
	size    int
	protect bool
}

func newPool(ctx *pulumi.Context, name string, args poolArgs, opts ...pulumi.ResourceOption) *pool {
	if args.token == "" {
		args.token = "shoal:test:Pool"
	}
	p := &pool{}
	run, err := step.Component(ctx, args.token, name, p, &problem.List{}, opts...)
	must(err)
	p.last, err = step.LastInput[int](run.State, name+"/size")
	must(err)
	must(ctx.RegisterResource("test:index:Machine", name+"/machine", pulumi.Map{"size": pulumi.Int(args.size)}, &pulumi.CustomResourceState{}, pulumi.Parent(p), pulumi.Protect(args.protect)))
	_, err = step.New(run, name+"/size", step.Work[int]{Input: args.size, Apply: func(context.Context, *int) error { return nil }}, pulumi.Parent(p))
	must(err)
	return p
}

type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// declaring is a program that ends at the first error given to must.
func declaring(declare func(ctx *pulumi.Context)) pulumi.RunFunc {
	return func(ctx *pulumi.Context) (err error) {
		defer func() {
			if stopped := recover(); stopped != nil {
				err = stopped.(failure).error
			}
		}()
		declare(ctx)
		return nil
	}
}

func dependencies(one mockrun.Deployed) []string {
	var names []string
	for _, urn := range one.Request.Dependencies {
		names = append(names, resource.URN(urn).Name())
	}
	return names
}

func TestADependencyOnAComponentIsOneOnEachOfItsResources(t *testing.T) {
	options := map[string]func(pulumi.Resource) pulumi.ResourceOption{
		"Shoal's":  func(on pulumi.Resource) pulumi.ResourceOption { return step.After(on) },
		"a user's": func(on pulumi.Resource) pulumi.ResourceOption { return pulumi.DependsOn([]pulumi.Resource{on}) },
	}
	for whose, after := range options {
		var stack mockrun.Stack
		require.NoError(t, stack.Up(declaring(func(ctx *pulumi.Context) {
			last := newPool(ctx, "0", poolArgs{})
			for i := 1; i < 50; i++ {
				last = newPool(ctx, fmt.Sprint(i), poolArgs{}, after(last))
			}
		})))
		for i := 1; i < 50; i++ {
			for _, child := range []string{"/machine", "/size"} {
				assert.ElementsMatch(t, []string{fmt.Sprint(i-1, "/machine"), fmt.Sprint(i-1, "/size")}, dependencies(stack.State[fmt.Sprint(i, child)]), whose)
			}
			assert.Empty(t, dependencies(stack.State[fmt.Sprint(i)]), "a targeted destroy would break the state")
		}
	}
}

func TestAnOptionThatIsBundledWithADependencyHolds(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(declaring(func(ctx *pulumi.Context) {
		newPool(ctx, "second", poolArgs{}, pulumi.Composite(step.After(newPool(ctx, "first", poolArgs{})), pulumi.Protect(true)))
	})))
	assert.True(t, stack.State["second"].Request.GetProtect())
	assert.ElementsMatch(t, []string{"first/machine", "first/size"}, dependencies(stack.State["second/size"]))
}

func TestThenWaitsAndSavesNoDependency(t *testing.T) {
	var stack mockrun.Stack
	var j journal
	two := program(func(run *step.Run) error {
		first, err := step.New(run, "first", step.Work[int]{Apply: j.note("first")})
		if err == nil {
			_, err = step.New(run, "second", step.Work[int]{Apply: j.note("second")}, run.Then(first))
		}
		return err
	})
	j.failing = "first"
	require.ErrorContains(t, stack.Up(two), "first failed")
	assert.Equal(t, []string{"first from nothing"}, j.calls)

	j = journal{}
	require.NoError(t, stack.Up(two))
	assert.Equal(t, []string{"first from nothing", "second from nothing"}, j.calls)
	assert.Empty(t, dependencies(stack.State["second"]))
}

func TestComponentsOfTwoPackagesMayShareAName(t *testing.T) {
	var stack mockrun.Stack
	var plane, database *pool
	both := declaring(func(ctx *pulumi.Context) {
		plane = newPool(ctx, "main", poolArgs{token: "shoal:vsphere:ControlPlane", size: 1})
		database = newPool(ctx, "main", poolArgs{token: "shoal:tidb:TidbCluster", size: 2})
	})
	require.NoError(t, stack.Up(both))
	require.NoError(t, stack.Up(both))
	assert.Equal(t, []*int{new(1), new(2)}, []*int{plane.last, database.last})
}

func TestComponentsOfOneTypeMayNotShareAName(t *testing.T) {
	require.ErrorContains(t, new(mockrun.Stack).Up(declaring(func(ctx *pulumi.Context) {
		team := &pulumi.ResourceState{}
		must(ctx.RegisterComponentResource("acme:index:Team", "shop", team))
		newPool(ctx, "main", poolArgs{})
		newPool(ctx, "main", poolArgs{}, pulumi.Parent(team))
	})), "two components would both have the step main/size")
}

func TestARenameByAliasIsRefused(t *testing.T) {
	for _, alias := range []pulumi.Alias{{Name: pulumi.String("old")}, {URN: pulumi.URN("urn:pulumi:dev::shop::shoal:test:Pool::old")}} {
		var stack mockrun.Stack
		named := func(name string) pulumi.RunFunc {
			return declaring(func(ctx *pulumi.Context) { newPool(ctx, name, poolArgs{}, pulumi.Aliases([]pulumi.Alias{alias})) })
		}
		require.NoError(t, stack.Up(named("old")))
		require.ErrorContains(t, stack.Up(named("new")), `"old" cannot be renamed to "new"`)
		assert.NotContains(t, stack.State, "new")
		require.NoError(t, new(mockrun.Stack).Up(named("new")), "an alias of nothing is harmless")
	}
}

func TestAUsersTransformationKeepsTheHooks(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(declaring(func(ctx *pulumi.Context) {
		must(ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(args.Opts, pulumi.IgnoreChanges([]string{"tags"}))}
		}))
		newPool(ctx, "apps", poolArgs{})
	})))
	request := stack.State["apps/machine"].Request
	assert.Equal(t, []string{"tags"}, request.IgnoreChanges)
	assert.Equal(t, []string{"shoal-before-delete"}, request.GetHooks().GetBeforeDelete())
}
