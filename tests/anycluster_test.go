package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/shoal-iac/shoal/internal/base/buildtag"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/cli/policy"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

func TestAnyCluster(t *testing.T) {
	t.Parallel()
	s := newStack(t, "any", sharedStack(t, "kubernetes.yaml", "kubernetes.yaml"), nil)
	s.scratch.Frozen = true
	lab := cluster{s.scratch.Kubernetes("lab").Cluster, s}
	nodes := func() map[string]corev1.Node {
		all := map[string]corev1.Node{}
		for _, node := range must(lab.Client().CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})).Items {
			all[node.Name] = node
		}
		return all
	}
	lab.actWithPolicy()
	before, nodesBefore := must(lab.Inventory(t.Context())), nodes()

	const orders = "sites.lab.tidbClusters.orders."
	s.refused(edits{orders + "tikv.storage.class": "fsat", orders + "tikv.replicas": "4"},
		`the cluster has no storage class "fsat"; use "fast"`, "tikv: the nodes can hold only 3 of its 4 pods", "add nodes with the labels workload=database")
	assertAsItWas(t, lab.Cluster, before)

	s.up()
	for component, want := range map[string]struct {
		replicas int
		workload string
	}{"pd": {3, "database"}, "tikv": {3, "database"}, "tidb": {2, ""}} {
		hosts := map[string]bool{}
		for _, pod := range lab.databasePods("orders", component) {
			assert.Equal(t, corev1.PodRunning, pod.Status.Phase, pod.Name)
			assert.Equal(t, want.workload, nodesBefore[pod.Spec.NodeName].Labels["workload"], pod.Name)
			hosts[pod.Spec.NodeName] = true
		}
		assert.Len(t, hosts, want.replicas, component)
	}
	claims := must(lab.Client().CoreV1().PersistentVolumeClaims("tidb-orders").List(t.Context(), metav1.ListOptions{})).Items
	assert.Len(t, claims, 6)
	for _, claim := range claims {
		assert.Equal(t, "fast", *claim.Spec.StorageClassName, claim.Name)
	}
	require.Contains(t, s.outputs, "tidbEndpoints")
	assert.Empty(t, s.preview().steps)

	// The README has this site's program built with every tag. The rest of the test runs that one.
	lean := toolchain.Installer{Root: "..", Log: t.Output(), Tags: append(buildtag.All(), buildtag.NoHelmSDK)}
	s.scratch.Env["SANDBOX_PROGRAM"] = must(lean.Program(t.Context(), ".."))
	assert.Empty(t, s.preview().steps, "the tags change what is declared")
	s.refused(edits{orders + "tikv.resources": `{cpu: "64", memory: 8Gi}`}, "short of CPU")

	s.destroy()
	assert.Equal(t, nodesBefore, nodes(), "a node was written to")
	assertAsItWas(t, lab.Cluster, before)
}

// actWithPolicy gives the stack's only site a kubeconfig whose user has the roles that `shoal policy` prints, and no more.
func (c cluster) actWithPolicy() {
	s, site, ctx, create := c.stack, c.stack.onlySite(), c.stack.t.Context(), metav1.CreateOptions{}
	roles := policy.For(s.loaded(), names.Scope{Project: "shoal", Stack: s.scratch.Name})[0].RBAC.Items
	role := must(plain.Convert[*rbacv1.ClusterRole](roles[0]))
	must(c.Client().RbacV1().ClusterRoles().Create(ctx, role, create))
	accounts := c.Client().CoreV1().ServiceAccounts(metav1.NamespaceSystem)
	must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: role.ObjectMeta}, create))
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceSystem, Name: role.Name}}
	must(c.Client().RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: subjects,
	}, create))
	for _, printed := range roles[1:] {
		local := must(plain.Convert[*rbacv1.Role](printed))
		must(c.Client().RbacV1().Roles(local.Namespace).Create(ctx, local, create))
		must(c.Client().RbacV1().RoleBindings(local.Namespace).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: local.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: local.Name}, Subjects: subjects,
		}, create))
	}
	config := must(clientcmd.Load(c.Kubeconfig(site)))
	config.AuthInfos[site].Token = must(accounts.CreateToken(ctx, role.Name, &authenticationv1.TokenRequest{}, create)).Status.Token
	s.scratch.Secrets["shoal:"+site+"-kubeconfig"] = string(must(clientcmd.Write(*config)))
	s.edit(nil)
}
