// Package pki generates certificate authorities, client certificates and signing keys.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// slack is for clocks that are behind.
const slack = time.Hour

// Pair is a certificate and its key, both as PEM.
type Pair struct {
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

// NewAuthority makes a certificate authority that lasts twenty years.
func NewAuthority(name string, now time.Time) (Pair, error) {
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-slack), NotAfter: now.AddDate(20, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	return newPair("CERTIFICATE", func(key *ecdsa.PrivateKey) ([]byte, error) {
		return x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	})
}

// NewSigningKey makes a pair with a public key in place of the certificate.
func NewSigningKey() (Pair, error) {
	return newPair("PUBLIC KEY", func(key *ecdsa.PrivateKey) ([]byte, error) { return x509.MarshalPKIXPublicKey(key.Public()) })
}

// IssueClient has an authority vouch for a user in a group. The same arguments give the same pair, so
// that an update issues what its preview showed.
func (p Pair) IssueClient(user, group string, now time.Time, lifetime time.Duration) (Pair, error) {
	authority, err := tls.X509KeyPair([]byte(p.Certificate), []byte(p.Key))
	if err != nil {
		return Pair{}, err
	}
	derive := func(part string) []byte {
		mac := hmac.New(sha256.New, []byte(p.Key))
		mac.Write(fmt.Appendf(nil, "client %s %q %q %d %d", part, user, group, now.Unix(), lifetime))
		return mac.Sum(nil)
	}
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), derive("key"))
	if err != nil {
		return Pair{}, err
	}
	client := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(derive("serial")[:16]),
		Subject:      pkix.Name{CommonName: user, Organization: []string{group}}, NotBefore: now.Add(-slack), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	// With no source of randomness, ECDSA signs as RFC 6979 says.
	certificate, err := x509.CreateCertificate(nil, client, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return Pair{}, err
	}
	return encode("CERTIFICATE", certificate, key)
}

// Parse reads the certificate.
func (p Pair) Parse() (*x509.Certificate, error) {
	block, _ := pem.Decode([]byte(p.Certificate))
	if block == nil {
		return nil, errors.New("it is not PEM")
	}
	return x509.ParseCertificate(block.Bytes)
}

func newPair(kind string, public func(*ecdsa.PrivateKey) ([]byte, error)) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	certificate, err := public(key)
	if err != nil {
		return Pair{}, err
	}
	return encode(kind, certificate, key)
}

func encode(kind string, certificate []byte, key *ecdsa.PrivateKey) (Pair, error) {
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	return Pair{
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: certificate})),
		Key:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})),
	}, err
}
