// Package csr judges the certificate requests of a worker that joins OpenShift. It applies
// the checks of cluster-machine-approver, with the declared name and address in place of a Machine.
package csr

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
)

// Request is a certificate signing request.
type Request = certificatesv1.CertificateSigningRequest

// The signers of a kubelet's two certificates.
const (
	Client  = certificatesv1.KubeAPIServerClientKubeletSignerName
	Serving = certificatesv1.KubeletServingSignerName
)

const (
	nodePrefix, nodesGroup = "system:node:", "system:nodes"
	authenticated          = "system:authenticated"
	bootstrapper           = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"

	// maxAge is short, as a client request proves only that its sender reached port 22623. A
	// kubelet that is kept waiting asks again.
	maxAge = 2 * time.Hour
)

var bootstrapperGroups = []string{authenticated, "system:serviceaccounts", "system:serviceaccounts:openshift-machine-config-operator"}

// Worker is the machine that is expected to ask.
type Worker struct {
	Name    string
	Address netip.Addr
	// Registered is when its Node was created, and zero while there is none.
	Registered time.Time
	// Earlier names the requests that were there before the machine was.
	Earlier []string
}

// Judge says why a request must not be approved for the worker, or is nil.
func (w Worker) Judge(request Request, now time.Time) error {
	asked, err := parse(request)
	if err != nil {
		return err
	}
	switch subject := asked.Subject; {
	case has(request, certificatesv1.CertificateDenied), has(request, certificatesv1.CertificateFailed):
		return errors.New("it was denied, or its signer failed")
	case asked.CheckSignature() != nil:
		return errors.New("its signature does not match its key")
	case subject.CommonName == nodePrefix+"localhost", subject.CommonName == nodePrefix+"localhost.localdomain":
		return fmt.Errorf("it is for %q, so that machine did not get its host name from Ignition", subject.CommonName)
	case subject.CommonName != nodePrefix+w.Name:
		return fmt.Errorf("it is for %q, not %q", subject.CommonName, nodePrefix+w.Name)
	case !slices.Equal(subject.Organization, []string{nodesGroup}):
		return fmt.Errorf("its organisation is %q, not only %q", subject.Organization, nodesGroup)
	case len(asked.EmailAddresses)+len(asked.URIs) > 0:
		return errors.New("it asks for an email address or a URI")
	case slices.Contains(w.Earlier, request.Name):
		return errors.New("it is older than the machine")
	case now.Sub(request.CreationTimestamp.Time) > maxAge:
		return errors.New("it is more than two hours old")
	case request.Spec.SignerName == Client:
		return w.judgeClient(request, asked)
	case request.Spec.SignerName == Serving:
		return w.judgeServing(request, asked)
	}
	return fmt.Errorf("its signer is %q, not one of the kubelet's", request.Spec.SignerName)
}

func (w Worker) judgeClient(request Request, asked *x509.CertificateRequest) error {
	switch spec := request.Spec; {
	case spec.Username != bootstrapper:
		return fmt.Errorf("its requestor is %q, not the node bootstrapper", spec.Username)
	case !slices.Equal(set(spec.Groups), bootstrapperGroups):
		return fmt.Errorf("its requestor's groups are %q, not those of the node bootstrapper", spec.Groups)
	case len(asked.DNSNames)+len(asked.IPAddresses) > 0:
		return errors.New("it asks for names or addresses, which a client certificate must not have")
	case !w.Registered.IsZero():
		return fmt.Errorf("the node %s already exists", w.Name)
	}
	return judgeUsages(request, certificatesv1.UsageClientAuth)
}

func (w Worker) judgeServing(request Request, asked *x509.CertificateRequest) error {
	switch spec := request.Spec; {
	case spec.Username != nodePrefix+w.Name:
		return fmt.Errorf("its requestor is %q, not the node itself", spec.Username)
	case !slices.Contains(spec.Groups, nodesGroup) || !slices.Contains(spec.Groups, authenticated):
		return fmt.Errorf("its requestor's groups are %q, not those of a node", spec.Groups)
	case len(asked.DNSNames)+len(asked.IPAddresses) == 0:
		return errors.New("it asks for no name or address")
	}
	// The Node's own addresses would prove nothing, as the same kubelet reports them.
	for _, name := range asked.DNSNames {
		if name != w.Name {
			return fmt.Errorf("it asks for the name %q, and the worker is %q", name, w.Name)
		}
	}
	for _, ip := range asked.IPAddresses {
		if address, _ := netip.AddrFromSlice(ip); address.Unmap() != w.Address {
			return fmt.Errorf("it asks for the address %s, and the worker has %s", ip, w.Address)
		}
	}
	if w.Registered.IsZero() || request.CreationTimestamp.Time.Before(w.Registered) {
		return fmt.Errorf("it was made before the node %s registered", w.Name)
	}
	return judgeUsages(request, certificatesv1.UsageServerAuth)
}

func judgeUsages(request Request, purpose certificatesv1.KeyUsage) error {
	needed := slices.DeleteFunc(set(request.Spec.Usages), func(usage certificatesv1.KeyUsage) bool { return usage == certificatesv1.UsageKeyEncipherment })
	if !slices.Equal(needed, set([]certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, purpose})) {
		return fmt.Errorf("its usages are %q, not %q and %q", request.Spec.Usages, certificatesv1.UsageDigitalSignature, purpose)
	}
	return nil
}

// Newest is the worker's latest sound request to a signer, or nil. A kubelet waits only for its latest.
func (w Worker) Newest(requests []Request, signer string, now time.Time) *Request {
	var newest *Request
	for i, request := range requests {
		if request.Spec.SignerName == signer && w.Judge(request, now) == nil &&
			(newest == nil || newest.CreationTimestamp.Before(&request.CreationTimestamp)) {
			newest = &requests[i]
		}
	}
	return newest
}

// Claiming lists the requests that give the worker's name, sound or not.
func (w Worker) Claiming(requests []Request) []Request {
	return slices.DeleteFunc(slices.Clone(requests), func(request Request) bool {
		asked, err := parse(request)
		return err != nil || asked.Subject.CommonName != nodePrefix+w.Name
	})
}

// Left has a line for each unapproved request that is not the worker's, with the reason.
func (w Worker) Left(requests []Request, now time.Time) []string {
	var lines []string
	for _, request := range requests {
		if reason := w.Judge(request, now); reason != nil && !Approved(request) {
			lines = append(lines, request.Name+": "+reason.Error())
		}
	}
	return lines
}

// Approved reports whether anyone has approved the request.
func Approved(request Request) bool { return has(request, certificatesv1.CertificateApproved) }

func has(request Request, kind certificatesv1.RequestConditionType) bool {
	return slices.ContainsFunc(request.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool { return c.Type == kind })
}

func parse(request Request) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(request.Spec.Request)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return nil, errors.New("it holds no certificate request")
	}
	asked, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read: %w", err)
	}
	return asked, nil
}

func set[T ~string](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }
