package status_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/cli/status"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// world is a stack file and its cluster.
type world struct {
	*apiserver.Server
	file stacktest.File
	// kubelets has the /configz page of a node that does not run with the defaults.
	kubelets map[string]string
}

func newWorld(t *testing.T, file stacktest.File) *world {
	server := apiserver.Use(t)
	server.DefineLoosely("TidbCluster")
	return &world{server, file, map[string]string{}}
}

// configz spells the settings as a kubelet does.
func configz(policy string, maxPods int) string {
	return fmt.Sprintf(`{"kubeletconfig":{"cpuManagerPolicy":%q,"cpuCFSQuota":true,"cpuCFSQuotaPeriod":"100ms","podPidsLimit":-1,"maxPods":%d}}`, policy, maxPods)
}

func (w *world) node(name, pool, instanceType string, layers ...string) apiserver.Object {
	return w.Node(name, append([]string{
		fmt.Sprintf("metadata: {labels: {shoal/pool: %s, node.kubernetes.io/instance-type: %s}}", pool, instanceType), kubeletVersion("v1.35.1-eks-1"),
	}, layers...)...)
}

func kubeletVersion(version string) string {
	return "status: {nodeInfo: {kubeletVersion: " + version + "}}"
}

// check fails the test if the command writes.
func (w *world) check(t *testing.T) []status.Row {
	server := w.ReadOnly().Intercept(func(answer http.ResponseWriter, r *http.Request) bool {
		node, asked := strings.CutSuffix(r.URL.Path, "/proxy/configz")
		if !asked {
			return false
		}
		page, own := w.kubelets[path.Base(node)]
		if !own {
			page = configz("none", 110)
		}
		_, _ = io.WriteString(answer, page)
		return true
	})
	return status.Check(t.Context(), "west", w.file.Load(t).Sites["west"], server.Kubeconfig)
}

// assertFault takes the one row about the subject that is not ok, as "RESULT | check | declared | live". It is empty for none.
func (w *world) assertFault(t *testing.T, subject, want string) {
	t.Helper()
	var faults []string
	mentioned := false
	for _, row := range w.check(t) {
		mentioned = mentioned || row.Subject == subject
		if row.Subject == subject && row.Result != status.Matches {
			faults = append(faults, strings.Join([]string{string(row.Result), row.Check, row.Declared, row.Live}, " | "))
		}
	}
	assert.True(t, mentioned, "no row is about %s", subject)
	assert.Equal(t, want, strings.Join(faults, "\n"))
}

func TestASoundSiteMatchesInEveryRow(t *testing.T) {
	w := newWorld(t, stacktest.EKS.Edit(stacktest.Site, "nodePools.apps=-"))
	for i := range 2 {
		w.node(fmt.Sprint("system-", i), "system", "m7g.xlarge")
	}
	for i := range 3 {
		w.node(fmt.Sprint("data-", i), "data", "r7i.4xlarge")
	}
	w.Node("not-shoals")
	w.runDatabase()
	checks := map[string][]string{}
	for _, row := range w.check(t) {
		assert.Equal(t, status.Matches, row.Result, row)
		checks[row.Subject] = append(checks[row.Subject], row.Check)
	}
	ofAPool := []string{"nodes", "version", "instanceType", "taints", "kubelet"}
	assert.Equal(t, map[string][]string{"pool system": ofAPool, "pool data": ofAPool, "database orders": {"cluster", "pd", "tikv", "tidb"}}, checks)
}

func TestASiteThatCannotBeAsked(t *testing.T) {
	site := stacktest.EKS.Load(t).Sites["west"]
	for name, c := range map[string]struct {
		kubeconfig string
		result     status.Result
		live       string
	}{
		"never deployed": {"", status.Differs, "not deployed"},
		"refused":        {apiserver.Use(t).Failing(http.StatusForbidden, "/nodes").Kubeconfig, status.Unknown, "Forbidden"},
		// The kubeconfig is a secret, so the row does not quote it.
		"a broken kubeconfig": {"{apiVersion: v1, kind: hunter2}", status.Unknown, "the stack's kubeconfig for it cannot be read"},
	} {
		rows := status.Check(t.Context(), "west", site, c.kubeconfig)
		require.Len(t, rows, 1, name)
		assert.Equal(t, c.result, rows[0].Result, name)
		assert.Equal(t, c.live, rows[0].Live, name)
	}
}
