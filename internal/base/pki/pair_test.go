package pki_test

import (
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/pki"
)

var now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func authority(t *testing.T) pki.Pair {
	t.Helper()
	pair, err := pki.NewAuthority("kubernetes", now)
	require.NoError(t, err)
	return pair
}

func TestAClientIsTrustedOnlyAsIssued(t *testing.T) {
	const year = 365 * 24 * time.Hour
	issuer, late := authority(t), now.AddDate(18, 0, 0)
	for name, c := range map[string]struct {
		root       pki.Pair
		issued, at time.Time
		usage      x509.ExtKeyUsage
		trusted    bool
	}{
		"at once":                  {issuer, now, now, x509.ExtKeyUsageClientAuth, true},
		"by a clock that is slow":  {issuer, now, now.Add(-30 * time.Minute), x509.ExtKeyUsageClientAuth, true},
		"from an old authority":    {issuer, late, late.Add(year - time.Second), x509.ExtKeyUsageClientAuth, true},
		"after its lifetime":       {issuer, now, now.Add(year + time.Second), x509.ExtKeyUsageClientAuth, false},
		"as a server":              {issuer, now, now, x509.ExtKeyUsageServerAuth, false},
		"by a namesake of its own": {authority(t), now, now, x509.ExtKeyUsageClientAuth, false},
	} {
		t.Run(name, func(t *testing.T) {
			client, err := issuer.IssueClient("admin", "system:masters", c.issued, year)
			require.NoError(t, err)
			loaded, err := tls.X509KeyPair([]byte(client.Certificate), []byte(client.Key))
			require.NoError(t, err)
			assert.Equal(t, "CN=admin,O=system:masters", loaded.Leaf.Subject.String())
			assert.False(t, loaded.Leaf.IsCA)

			roots := x509.NewCertPool()
			require.True(t, roots.AppendCertsFromPEM([]byte(c.root.Certificate)))
			_, err = loaded.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: c.at, KeyUsages: []x509.ExtKeyUsage{c.usage}})
			assert.Equal(t, c.trusted, err == nil, "%v", err)
		})
	}
}

func TestASigningKeysHalvesBelongTogether(t *testing.T) {
	pair, err := pki.NewSigningKey()
	require.NoError(t, err)
	public, _ := pem.Decode([]byte(pair.Certificate))
	private, _ := pem.Decode([]byte(pair.Key))
	require.Equal(t, []string{"PUBLIC KEY", "PRIVATE KEY"}, []string{public.Type, private.Type})
	publicKey, err := x509.ParsePKIXPublicKey(public.Bytes)
	require.NoError(t, err)
	privateKey, err := x509.ParsePKCS8PrivateKey(private.Bytes)
	require.NoError(t, err)
	assert.True(t, privateKey.(*ecdsa.PrivateKey).PublicKey.Equal(publicKey))
}

func TestADamagedPairIsAnError(t *testing.T) {
	sound := authority(t)
	certificate, err := sound.Parse()
	require.NoError(t, err)
	assert.Equal(t, "kubernetes", certificate.Subject.CommonName)

	_, err = pki.Pair{Certificate: "[secret]"}.Parse()
	assert.Error(t, err)
	_, err = pki.Pair{Certificate: sound.Certificate, Key: authority(t).Key}.IssueClient("admin", "system:masters", now, time.Hour)
	assert.Error(t, err)
}
