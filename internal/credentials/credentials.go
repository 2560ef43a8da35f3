// Package credentials generates a database's passwords and certificate authority.
package credentials

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"
)

// The keys of a Set. The last two are where cert-manager looks for an authority.
const (
	RootPassword    = "root"
	GrafanaUser     = "grafana-user"
	GrafanaPassword = "grafana-password"
	CACertificate   = "tls.crt"
	CAKey           = "tls.key"
)

// Set is the content of a Kubernetes Secret.
type Set map[string]string

// Generate makes a new set for the named database.
func Generate(database string) (Set, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "TiDB " + database + " CA"},
		// An hour's slack for clocks that are behind.
		NotBefore: now.Add(-time.Hour), NotAfter: now.AddDate(20, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	if err != nil {
		return nil, err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return Set{
		RootPassword: rand.Text(), GrafanaUser: "admin", GrafanaPassword: rand.Text(),
		CACertificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		CAKey:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})),
	}, nil
}
