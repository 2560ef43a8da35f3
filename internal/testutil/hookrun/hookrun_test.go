package hookrun

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/deploy/step"
)

func TestARunSeesItsStateAndTheDestroy(t *testing.T) {
	Update(t, Steps{"web/size": 3}, func(engine Engine) {
		size, err := step.LastInput[int](engine.Run.State, "web/size")
		require.NoError(t, err)
		assert.Equal(t, new(3), size)

		require.NoError(t, engine.DeleteStep("web/size", 3))
		assert.False(t, engine.Run.Destroying())
		require.NoError(t, engine.BeginDestroy())
		assert.True(t, engine.Run.Destroying())
	})
}
