package kubeadm

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheAdministratorsCertificateIsRenewed(t *testing.T) {
	start := time.Now()
	first, err := Current(nil, start)
	require.NoError(t, err)
	soon, err := Current(&first, start.AddDate(0, 5, 0))
	require.NoError(t, err)
	assert.Equal(t, first, soon)

	for _, later := range []time.Time{start.AddDate(0, 7, 0), start.AddDate(3, 0, 0)} {
		renewed, err := Current(&first, later)
		require.NoError(t, err)
		admin, err := renewed.Admin.Parse()
		require.NoError(t, err)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(first.Cluster.Certificate))
		_, err = admin.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: later.AddDate(0, 11, 0), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
		require.NoError(t, err)
		renewed.Admin = first.Admin
		assert.Equal(t, first, renewed)
	}
}

func TestASavedPlanAndItsUpdateRenewAlike(t *testing.T) {
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	renew := func(last Secrets, at time.Time) Secrets {
		renewed, err := Current(&last, at)
		require.NoError(t, err)
		require.NotEqual(t, last.Admin.Key, renewed.Admin.Key)
		return renewed
	}
	first, err := Current(nil, start)
	require.NoError(t, err)
	other, err := Current(nil, start)
	require.NoError(t, err)

	planned := start.AddDate(0, 7, 0).Truncate(issuePeriod)
	assert.Equal(t, renew(first, planned), renew(first, planned.AddDate(0, 0, 3)))
	assert.NotEqual(t, renew(first, planned).Admin.Key, renew(other, planned).Admin.Key, "another cluster has the same key")
}

func TestEachNodeHasATokenOfItsOwn(t *testing.T) {
	secrets, err := Current(nil, time.Now())
	require.NoError(t, err)
	other, err := Current(nil, time.Now())
	require.NoError(t, err)
	token := secrets.Token("a")
	assert.Regexp(t, `^[a-z0-9]{6}\.[a-z0-9]{16}$`, token.ID+"."+token.Secret)
	assert.NotEqual(t, token, secrets.Token("b"))
	assert.NotEqual(t, token, other.Token("a"))
}
