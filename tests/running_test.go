package tests

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
	"github.com/shoal-iac/shoal/tests/sandbox/fault"
)

const shopObject = "**::west.shop/cluster"

// dependencies has what the state says that each resource depends on.
func (s *stack) dependencies() map[string][]string {
	all := map[string][]string{}
	for _, one := range s.deployment().Resources {
		for _, other := range one.Dependencies {
			all[string(one.URN)] = append(all[string(one.URN)], string(other))
		}
		slices.Sort(all[string(one.URN)])
	}
	return all
}

func TestEveryWayOfRunningPulumi(t *testing.T) {
	t.Parallel()
	inline := built(t, "internal/testutil/inline")
	m := newModel(t, "ways")
	s, saved := m.stack, m.stack.dependencies()

	s.step("a targeted update lands, and the next saves the same dependencies", func(t *testing.T) {
		s.edit(edits{databases + "shop.tidb.config": "{log: {slow-threshold: 201}}"})
		s.up(optup.Target([]string{shopObject}))
		assert.Contains(t, plain.JSON(m.objects("shop", "tidbclusters")), "201")
		s.up()
		assert.Equal(t, saved, s.dependencies())
	})
	s.step("a pool outlives a successor that fails, even with continue-on-error", func(t *testing.T) {
		before, nodes := s.text(), m.nodeNames("web")
		m.proxy.Apply(fault.Denied(createGroup))
		s.edit(edits{pools + "web": remove, pools + "front": "{instanceType: m7g.large, size: 1}"})
		result := s.tryUp(optup.ContinueOnError())
		require.Error(t, result.err)
		assert.Contains(t, result.said, "has not landed")
		assert.Equal(t, nodes, m.nodeNames("web"))
		assert.Empty(t, m.history().of(awsfake.NodeTerminated, ""))
		m.proxy.Apply(nil)
		s.restore(before)
	})
	s.step("a destroy deletes nothing of a protected stack", func(t *testing.T) {
		s.edit(edits{"protect": "true"})
		s.up()
		before := s.urns()
		_, err := s.engine.Destroy(t.Context(), optdestroy.RunProgram(true), optdestroy.ContinueOnError())
		require.ErrorContains(t, err, "the stack is protected")
		assert.ElementsMatch(t, before, s.urns())
		assert.NotEmpty(t, m.service("shop", "shop-sql").Status.LoadBalancer.Ingress)
	})
	s.step("an inline program shrinks a pool", func(t *testing.T) {
		s.edit(edits{"protect": remove, pools + "web.size": "1"})
		said, err := s.execute(inline, "up", s.scratch.Name)
		require.NoError(t, err, said)
		assert.Contains(t, said, "draining ")
		assert.Len(t, m.nodes("web"), 1)
	})
	s.step("random edits lose nothing", func(*testing.T) { m.play(1, 2) })
	s.step("an inline program destroys a database", func(t *testing.T) {
		require.Len(t, m.volumes("shop", ""), 6)
		said, err := s.execute(inline, "destroy", s.scratch.Name)
		require.NoError(t, err, said)
		assert.Contains(t, said, "without a drain")
		assert.Empty(t, s.urns())
		assert.Empty(t, m.volumes("shop", ""))
	})
}
