package tidbstate

import (
	"sync"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

type paths struct{ sync.Map }

func pathsOf(run *step.Run) *paths { return step.Shared(run, func() *paths { return &paths{} }) }

// Locate says where the stack file has the named component, so that its errors give that path.
func Locate(run *step.Run, component string, at problem.Path) { pathsOf(run).Store(component, at) }

// PathOf is what Locate was told. It is empty in a user's own program.
func PathOf(run *step.Run, component string) problem.Path {
	stored, _ := pathsOf(run).Load(component)
	at, _ := stored.(problem.Path)
	return at
}
