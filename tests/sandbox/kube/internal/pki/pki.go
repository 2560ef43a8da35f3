// Package pki issues the certificates of the API server and of the cert-manager stand-in.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"time"
)

// Pair is a certificate and its key, both as PEM.
type Pair struct {
	Cert, Key []byte
}

// NewCA makes a self-signed authority.
func NewCA(name string) (Pair, error) {
	return issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil, nil)
}

// Authority signs certificates.
type Authority struct {
	cert *x509.Certificate
	key  crypto.PrivateKey
}

// Authority reads the pair, which must be that of a CA.
func (p Pair) Authority() (Authority, error) {
	parsed, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return Authority{}, fmt.Errorf("read the CA: %w", err)
	}
	if !parsed.Leaf.IsCA {
		return Authority{}, errors.New("the certificate is not a CA")
	}
	return Authority{parsed.Leaf, parsed.PrivateKey}, nil
}

// Sign issues a certificate with a new key, valid for a year.
func (a Authority) Sign(template *x509.Certificate) (Pair, error) {
	return issue(template, a.cert, a.key)
}

func issue(template, parent *x509.Certificate, signer crypto.PrivateKey) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	if parent == nil {
		parent, signer = template, key
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	cert, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return Pair{}, fmt.Errorf("sign %q: %w", template.Subject.CommonName, err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return Pair{}, err
	}
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}, nil
}
