package toolchain

import (
	"context"
	"path/filepath"
	"sync"
)

// WhileFetching runs build, which needs the cores, beside what needs the network: the conda environment, the further
// installations in also, and the modules of the programs that have yet to be built. The first failure ends the rest.
func (in Installer) WhileFetching(ctx context.Context, build func(context.Context) error, also ...func(context.Context) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var installing, downloading sync.WaitGroup
	installing.Go(func() {
		_, err := in.Conda(ctx)
		for i := 0; err == nil && i < len(also); i++ {
			err = also[i](ctx)
		}
		if err != nil {
			fail(err)
		}
	})
	downloads, stop := context.WithCancel(ctx)
	downloading.Go(func() { in.downloadModules(downloads) })
	if err := build(ctx); err != nil {
		fail(err)
	}
	stop()
	downloading.Wait()
	installing.Wait()
	return context.Cause(ctx)
}

// downloadModules lists each missing program's packages, which makes Go fetch their modules and no others.
// It ignores failures, since the build meets them again and reports them.
func (in Installer) downloadModules(ctx context.Context) {
	building := false
	for _, tool := range in.pinnedTools(&Tools{}) {
		if must, _ := in.mustBuild(ctx, tool); must {
			building = true
			_ = in.goCommand(ctx, in.moduleOf(tool), append([]string{"list", "-deps"}, tool.args...)...).Run()
		}
	}
	// With no tool to compile first, there is nothing to get ahead of.
	if building {
		_ = in.goCommand(ctx, in.Root, "list", "-deps", "-tags="+in.tags(), ".").Run()
		_ = in.goCommand(ctx, filepath.Join(in.Root, "tests"), "list", "-deps", "-tags="+in.tags(), "./sandbox/cmd/sandbox").Run()
	}
}
