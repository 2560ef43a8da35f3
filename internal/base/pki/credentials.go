// Package pki generates passwords and certificates.
package pki

import (
	"crypto/rand"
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
	authority, err := NewAuthority("TiDB "+database+" CA", time.Now())
	return Set{
		RootPassword: rand.Text(), GrafanaUser: "admin", GrafanaPassword: rand.Text(),
		CACertificate: authority.Certificate, CAKey: authority.Key,
	}, err
}
