package tidbspec

import (
	"testing"

	"github.com/robfig/cron/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRetentionMustCoverTheLongestPause(t *testing.T) {
	for expression, days := range map[string]int{
		"* * * * *": 1, "0 0 * * *": 1, "59 23 * * *": 1, "0 2 * * 1-5": 3, "0 1,23 * * 0": 7, "@weekly": 7,
		"@monthly": 31, "0 0 31 * *": 61, "@yearly": 366, "@every 36h": 2, "@every 48h": 2,
	} {
		schedule, err := cron.ParseStandard(expression)
		require.NoError(t, err)
		assert.False(t, outlasts(schedule, days), expression)
		assert.True(t, outlasts(schedule, days-1), expression)
	}
}

func TestScheduleThatNeverFiresOutlastsAnyRetention(t *testing.T) {
	schedule, err := cron.ParseStandard("0 0 30 2 *")
	require.NoError(t, err)
	assert.True(t, outlasts(schedule, 3650))
}
