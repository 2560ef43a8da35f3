package kubeadmlive_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/vsphere/kubeadmlive"
)

func surveyOf(t *testing.T, server *apiserver.Server) kubeadmlive.Survey {
	t.Helper()
	survey, err := kubeadmlive.Cluster{Client: server.ReadOnly().Client}.Survey(t.Context())
	require.NoError(t, err)
	return survey
}

func TestTheVersionIsThatOfTheAPIServersThatHaveStarted(t *testing.T) {
	server := apiserver.Use(t)
	start := func(node, image string, layers ...string) {
		spec := fmt.Sprintf(`{metadata: {labels: {component: kube-apiserver}}, spec: {containers: [{name: main, image: %q}]}}`, image)
		server.Pod("kube-system/kube-apiserver-"+node, node, append([]string{spec}, layers...)...)
	}
	start("a", "mirror.example.com:5000/kube-apiserver:v1.34.3")
	start("b", "kube-apiserver:v1.35.1@sha256:1111111111111111111111111111111111111111111111111111111111111111")
	start("c", "kube-apiserver:v1.34.9")
	start("d", "kube-apiserver:v1.36.0", "status: {phase: Pending}")
	server.Pod("kube-system/other", "a", `spec: {containers: [{name: main, image: "other:v1.99.0"}]}`)
	assert.Equal(t, []string{"1.35", "1.34"}, surveyOf(t, server).Minors)

	_, err := kubeadmlive.Cluster{Client: server.Failing(http.StatusForbidden, "/pods").Client}.Survey(t.Context())
	assert.Error(t, err)
}

func TestTheRangesAreKubeadms(t *testing.T) {
	server := apiserver.Use(t)
	assert.Empty(t, surveyOf(t, server).PodCIDR)
	server.Create("v1", "ConfigMap", "kube-system/kubeadm-config", `data: {ClusterConfiguration: "networking: {podSubnet: 10.1.0.0/16, serviceSubnet: 10.2.0.0/16}"}`)
	survey := surveyOf(t, server)
	assert.Equal(t, []string{"10.1.0.0/16", "10.2.0.0/16"}, []string{survey.PodCIDR, survey.ServiceCIDR})
}

func TestWhoseANodeIs(t *testing.T) {
	server := apiserver.Use(t)
	server.Node("new")
	server.Node("known", `spec: {providerID: "vsphere://42AB"}`)
	server.Node("admitted", `spec: {providerID: "vsphere://42AB"}`)
	require.NoError(t, kubeapi.Marks{}.Apply(t.Context(), server, "admitted"))
	survey := surveyOf(t, server)
	for _, c := range []struct {
		node, uuid string
		stranger   bool
	}{
		{"absent", "", false},
		{"new", "", true}, {"new", "42ab", false},
		{"known", "", true}, {"known", "42ab", false}, {"known", "99ff", true},
		{"admitted", "", false}, {"admitted", "99ff", false},
	} {
		assert.Equal(t, c.stranger, survey.IsStranger(c.node, c.uuid), "%v", c)
	}
}
