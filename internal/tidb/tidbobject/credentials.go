package tidbobject

import (
	"crypto/rand"
	"time"

	"github.com/shoal-iac/shoal/internal/base/pki"
)

// The keys of Credentials. The last two are where cert-manager looks for an authority.
const (
	RootPassword    = "root"
	GrafanaUser     = "grafana-user"
	GrafanaPassword = "grafana-password"
	CACertificate   = "tls.crt"
	CAKey           = "tls.key"
)

// Credentials is the content of a Kubernetes Secret.
type Credentials map[string]string

// NewCredentials makes a new set for the named database.
func NewCredentials(database string) (Credentials, error) {
	authority, err := pki.NewAuthority("TiDB "+database+" CA", time.Now())
	return Credentials{
		RootPassword: rand.Text(), GrafanaUser: "admin", GrafanaPassword: rand.Text(),
		CACertificate: authority.Certificate, CAKey: authority.Key,
	}, err
}
