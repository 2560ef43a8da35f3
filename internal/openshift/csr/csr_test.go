package csr

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

type usages = []certificatesv1.KeyUsage

// draft is a request before it is signed, and the worker that it is judged for.
type draft struct {
	Request
	asked  x509.CertificateRequest
	worker Worker
	forged bool
}

func sound(signer string) *draft {
	d := &draft{worker: Worker{Name: "a", Address: netip.MustParseAddr("192.0.2.21")}}
	d.Name, d.CreationTimestamp = "csr-1", metav1.NewTime(now.Add(-time.Minute))
	d.asked.Subject = pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes"}}
	d.Spec = certificatesv1.CertificateSigningRequestSpec{
		SignerName: signer, Usages: usages{"digital signature", "client auth"},
		Username: "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper",
		Groups:   []string{"system:serviceaccounts", "system:serviceaccounts:openshift-machine-config-operator", "system:authenticated"},
	}
	if signer == Serving {
		d.worker.Registered = now.Add(-time.Hour)
		d.Spec.Username, d.Spec.Groups, d.Spec.Usages = "system:node:a", []string{"system:nodes", "system:authenticated"}, usages{"digital signature", "server auth"}
		d.asked.DNSNames, d.asked.IPAddresses = []string{"a"}, []net.IP{net.ParseIP("192.0.2.21")}
	}
	return d
}

func (d *draft) signed(t *testing.T) Request {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.CreateCertificateRequest(rand.Reader, &d.asked, key)
	require.NoError(t, err)
	if d.forged {
		der[len(der)-1]++
	}
	d.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
	return d.Request
}

func TestSoundRequestsPass(t *testing.T) {
	for _, signer := range []string{Client, Serving} {
		d := sound(signer)
		assert.NoError(t, d.worker.Judge(d.signed(t), now))
		d.Spec.Usages = append(d.Spec.Usages, "key encipherment")
		assert.NoError(t, d.worker.Judge(d.signed(t), now))
	}
}

func TestOneFlawIsEnough(t *testing.T) {
	both, client, serving := []string{Client, Serving}, []string{Client}, []string{Serving}
	for _, flaw := range []struct {
		signers []string
		reason  string
		apply   func(*draft)
	}{
		{both, "did not get its host name", func(d *draft) { d.asked.Subject.CommonName = "system:node:localhost" }},
		{both, `it is for "system:node:b"`, func(d *draft) { d.asked.Subject.CommonName = "system:node:b" }},
		{both, `it is for "a"`, func(d *draft) { d.asked.Subject.CommonName = "a" }},
		{both, "organisation", func(d *draft) { d.asked.Subject.Organization = []string{"system:nodes", "system:masters"} }},
		{both, "organisation", func(d *draft) { d.asked.Subject.Organization = nil }},
		{both, "its requestor is", func(d *draft) { d.Spec.Username = "system:node:b" }},
		{both, "groups", func(d *draft) { d.Spec.Groups = d.Spec.Groups[1:] }},
		{both, "groups", func(d *draft) { d.Spec.Groups = d.Spec.Groups[:len(d.Spec.Groups)-1] }},
		{both, "its signer", func(d *draft) { d.Spec.SignerName = "kubernetes.io/kube-apiserver-client" }},
		{both, "usages", func(d *draft) { d.Spec.Usages = usages{"digital signature", "client auth", "server auth"} }},
		{both, "usages", func(d *draft) { d.Spec.Usages = d.Spec.Usages[1:] }},
		{both, "email", func(d *draft) { d.asked.EmailAddresses = []string{"a@example.com"} }},
		{both, "URI", func(d *draft) { d.asked.URIs = []*url.URL{{Scheme: "spiffe", Host: "example.com"}} }},
		{both, "signature", func(d *draft) { d.forged = true }},
		{both, "older than the machine", func(d *draft) { d.worker.Earlier = []string{d.Name} }},
		{both, "two hours", func(d *draft) { d.CreationTimestamp.Time = now.Add(-121 * time.Minute) }},
		{both, "denied", func(d *draft) {
			d.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: "Denied"}}
		}},

		{client, "groups", func(d *draft) { d.Spec.Groups = append(d.Spec.Groups, "system:masters") }},
		{client, "names or addresses", func(d *draft) { d.asked.DNSNames = []string{"a"} }},
		{client, "names or addresses", func(d *draft) { d.asked.IPAddresses = []net.IP{net.ParseIP("192.0.2.21")} }},
		{client, "already exists", func(d *draft) { d.worker.Registered = now }},

		{serving, "the address 192.0.2.10", func(d *draft) { d.asked.IPAddresses = append(d.asked.IPAddresses, net.ParseIP("192.0.2.10")) }},
		{serving, `the name "api"`, func(d *draft) { d.asked.DNSNames = append(d.asked.DNSNames, "api") }},
		{serving, "no name or address", func(d *draft) { d.asked.DNSNames, d.asked.IPAddresses = nil, nil }},
		{serving, "before the node", func(d *draft) { d.worker.Registered = time.Time{} }},
		{serving, "before the node", func(d *draft) { d.worker.Registered = now }},
	} {
		for _, signer := range flaw.signers {
			d := sound(signer)
			flaw.apply(d)
			assert.ErrorContains(t, d.worker.Judge(d.signed(t), now), flaw.reason, signer)
		}
	}
	assert.ErrorContains(t, Worker{}.Judge(Request{}, now), "no certificate request")
}

func TestOnlyTheNewestSoundRequestIsChosen(t *testing.T) {
	var requests []Request
	for name, age := range map[string]time.Duration{"old": 30, "new": 15, "older": 45, "stranger": 0} {
		d := sound(Client)
		d.Name, d.CreationTimestamp.Time = name, now.Add(-age*time.Minute)
		if name == "stranger" {
			d.asked.Subject.CommonName = "system:node:b"
		}
		requests = append(requests, d.signed(t))
	}
	worker := sound(Client).worker
	assert.Equal(t, "new", worker.Newest(requests, Client, now).Name)
	assert.Nil(t, worker.Newest(requests, Serving, now))
	assert.Len(t, worker.Claiming(requests), 3)
	assert.Equal(t, []string{`stranger: it is for "system:node:b", not "system:node:a"`}, worker.Left(requests, now))
}
