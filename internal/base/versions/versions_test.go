package versions

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOlderComparesNumbersNotText(t *testing.T) {
	for older, newer := range map[string]string{
		"1.9": "1.10", "v8.5.9": "v8.5.10", "v7.9.9": "v8.0.0", "": "1.35",
		"v1.2.3-eksbuild.9": "v1.2.3-eksbuild.10", "1.35.0-20261201": "1.35.0-20270101",
	} {
		assert.True(t, Older(older, newer), older)
		assert.False(t, Older(newer, older), older)
		assert.False(t, Older(newer, newer), older)
	}
}

func TestMinor(t *testing.T) {
	for version, want := range map[string]int{"1.35": 35, "v1.20.4-eksbuild.2": 20, "1": 0, "": 0} {
		assert.Equal(t, want, Minor(version), version)
	}
}
