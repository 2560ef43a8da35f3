package snojoin_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/shoal-iac/shoal/internal/base/pki"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/openshift/csr"
	"github.com/shoal-iac/shoal/internal/openshift/snocluster"
	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

const (
	bootstrapper = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
	address      = "192.0.2.21"
	notReady     = `status: {conditions: [{type: Ready, status: "False"}]}`
)

// join is a cluster that expects the worker one.
type join struct {
	*apiserver.Server
	t         *testing.T
	admission snojoin.Admission
}

func newJoin(t *testing.T) *join {
	server := apiserver.Use(t)
	t.Cleanup(func() {
		assert.NoError(t, server.CertificatesV1().CertificateSigningRequests().DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	return &join{server, t, snojoin.Admission{Client: server.Client, Worker: csr.Worker{Name: "one", Address: netip.MustParseAddr(address)}}}
}

func (j *join) askForClient(name, node, user string) {
	j.ask(name, node, rest.ImpersonationConfig{UserName: user}, csr.Client, certificatesv1.UsageClientAuth, nil)
}

func (j *join) askForServing(name, ip string) {
	as := rest.ImpersonationConfig{UserName: "system:node:one", Groups: []string{"system:nodes"}}
	j.ask(name, "one", as, csr.Serving, certificatesv1.UsageServerAuth, []net.IP{net.ParseIP(ip)})
}

// ask leaves it to the server to fill in who asked.
func (j *join) ask(name, node string, as rest.ImpersonationConfig, signer string, usage certificatesv1.KeyUsage, addresses []net.IP) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(j.t, err)
	text, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}, nil, addresses)
	require.NoError(j.t, err)
	config := rest.CopyConfig(j.Config)
	config.Impersonate = as
	client, err := kubernetes.NewForConfig(config)
	require.NoError(j.t, err)
	_, err = client.CertificatesV1().CertificateSigningRequests().Create(j.t.Context(), &csr.Request{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       certificatesv1.CertificateSigningRequestSpec{Request: text, SignerName: signer, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, usage}},
	}, metav1.CreateOptions{})
	require.NoError(j.t, err)
}

func (j *join) issue(name string) {
	requests := j.CertificatesV1().CertificateSigningRequests()
	request, err := requests.Get(j.t.Context(), name, metav1.GetOptions{})
	require.NoError(j.t, err)
	issued, err := pki.NewAuthority(name, time.Now())
	require.NoError(j.t, err)
	request.Status.Certificate = []byte(issued.Certificate)
	_, err = requests.UpdateStatus(j.t.Context(), request, metav1.UpdateOptions{})
	require.NoError(j.t, err)
}

func (j *join) requests() []csr.Request {
	list, err := j.CertificatesV1().CertificateSigningRequests().List(j.t.Context(), metav1.ListOptions{})
	require.NoError(j.t, err)
	return list.Items
}

func (j *join) approved() []string {
	var names []string
	for _, request := range j.requests() {
		if csr.Approved(request) {
			names = append(names, request.Name)
		}
	}
	return names
}

// giveUpAt gives the error of a wait that ends while the blocker holds it.
func (j *join) giveUpAt(blocker string) error {
	ctx, progress := apiserver.GiveUpAt(j.t, blocker)
	return j.admission.Await(ctx, apiserver.Patience, progress)
}

func TestAWorkerJoinsStepByStep(t *testing.T) {
	j := newJoin(t)
	j.admission.Marks = kubeapi.Marks{Labels: map[string]string{"tier": "edge"}}
	j.askForClient("of-another-node", "two", bootstrapper)
	var node apiserver.Object
	require.NoError(t, j.admission.Await(t.Context(), apiserver.Patience, apiserver.Cues(t,
		apiserver.Cue{Text: "it has not asked for its client certificate", Then: func() { j.askForClient("client", "one", bootstrapper) }},
		apiserver.Cue{Text: "its node has not registered", Then: func() {
			assert.Equal(t, []string{"client"}, j.approved())
			node = j.Node("one", notReady)
		}},
		apiserver.Cue{Text: "it has not asked for its serving certificate", Then: func() {
			assert.Equal(t, "edge", apiserver.Read[corev1.Node](node).Labels["tier"], "the marks come before any pod")
			j.askForServing("serving", address)
		}},
		apiserver.Cue{Text: "is approved, and has not been issued", Then: func() { j.issue("serving") }},
		apiserver.Cue{Text: "its node is not Ready", Then: func() { node.Patch(`status: {conditions: [{type: Ready, status: "True"}]}`) }},
	)))
	assert.Equal(t, []string{"client", "serving"}, j.approved())
}

func TestUnsoundClientRequestsAreLeftAndListed(t *testing.T) {
	j := newJoin(t)
	j.admission.Worker.Earlier = []string{"earlier"}
	j.askForClient("earlier", "one", bootstrapper)
	j.askForClient("unnamed", "localhost", bootstrapper)
	j.askForClient("by-a-user", "one", "developer")
	err := j.giveUpAt("it has not asked for its client certificate")
	for _, want := range []string{
		"one has not joined", "earlier: it is older than the machine", `by-a-user: its requestor is "developer"`,
		`unnamed: it is for "system:node:localhost"`, "port 22623",
	} {
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, j.approved())
}

func TestARegisteredNodeGetsNoSecondIdentityAndNoOtherAddress(t *testing.T) {
	j := newJoin(t)
	j.Node("one")
	j.askForClient("again", "one", bootstrapper)
	j.askForServing("elsewhere", "192.0.2.99")
	err := j.giveUpAt("it has not asked for its serving certificate")
	assert.ErrorContains(t, err, "again: the node one already exists")
	assert.ErrorContains(t, err, "elsewhere: it asks for the address 192.0.2.99")
	assert.Empty(t, j.approved())
}

func TestAnApprovalThatIsRefusedIsReported(t *testing.T) {
	j := newJoin(t)
	j.askForClient("client", "one", bootstrapper)
	j.admission.Client = j.Failing(http.StatusForbidden, "/approval").Client
	assert.ErrorContains(t, j.giveUpAt("Forbidden"), "Forbidden")
}

func TestAWorkerWhoseRequestsAreGoneHasJoinedIfItsKubeletAnswers(t *testing.T) {
	j := newJoin(t)
	j.Node("one")
	j.admission.Client = j.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/nodes/one/proxy/healthz")
	}).Client
	assert.NoError(t, j.admission.Await(t.Context(), apiserver.Patience, func(string) {}))
}

func TestAHostHasBootedOnceItAsksOrRegisters(t *testing.T) {
	j := newJoin(t)
	j.askForClient("of-another-node", "two", bootstrapper)
	assert.False(t, snojoin.Booted(snocluster.Cluster{Requests: j.requests()}, j.admission.Worker))
	j.askForClient("client", "one", bootstrapper)
	assert.True(t, snojoin.Booted(snocluster.Cluster{Requests: j.requests()}, j.admission.Worker))
	assert.True(t, snojoin.Booted(snocluster.Cluster{Nodes: []corev1.Node{apiserver.Read[corev1.Node](j.Node("one"))}}, j.admission.Worker))
}
