package tidbobject

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNewCredentials(t *testing.T) {
	set, err := NewCredentials("orders")
	require.NoError(t, err)
	pair, err := tls.X509KeyPair([]byte(set[CACertificate]), []byte(set[CAKey]))
	require.NoError(t, err)
	assert.True(t, pair.Leaf.IsCA)
	assert.NoError(t, pair.Leaf.CheckSignatureFrom(pair.Leaf))
	assert.Regexp(t, `^[A-Z0-9]{26,}$`, set[RootPassword], "long, and needing no quotes in SQL or a URL")
	assert.NotEqual(t, set[RootPassword], set[GrafanaPassword])

	other, err := NewCredentials("orders")
	require.NoError(t, err)
	for _, key := range []string{RootPassword, GrafanaPassword, CAKey} {
		assert.NotEqual(t, set[key], other[key], key)
	}
}
