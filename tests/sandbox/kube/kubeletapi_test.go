package kube_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/tests/sandbox/kube"
)

func TestEachKubeletReportsItsOwnSettings(t *testing.T) {
	h := start(t)
	for name, policy := range map[string]string{"pinned": "static", "plain": "none"} {
		require.NoError(t, h.AddNode(t.Context(), kube.Node{Name: name, Kubelet: kube.KubeletSettings{CPUManagerPolicy: policy}}))
		page, err := h.Client().CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", name, "proxy/configz").DoRaw(t.Context())
		require.NoError(t, err, string(page))
		assert.JSONEq(t, `{"kubeletconfig": {"cpuManagerPolicy": "`+policy+`", "cpuCFSQuota": true, "cpuCFSQuotaPeriod": "100ms", "podPidsLimit": -1, "maxPods": 110}}`, string(page))
	}
}
