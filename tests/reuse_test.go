package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/tests/sandbox/proc"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

// built is the binary of a program, by its folder in the project.
func built(t *testing.T, dir string) string {
	t.Helper()
	root := must(filepath.Abs(".."))
	binary, err := toolchain.Installer{Root: root, Log: t.Output()}.Program(t.Context(), filepath.Join(root, dir))
	require.NoError(t, err)
	return binary
}

// use has the stack run another program of the project.
func (s *stack) use(dir string) {
	s.t.Helper()
	require.NoError(s.t, s.scratch.Use(s.t.Context(), filepath.Join("..", dir), built(s.t, dir)))
}

// The steps in which the stack file and the components store what they deployed.
const records, specs = "pulumi:index:Stash record:", "pulumi:index:Stash spec:"

// requireSwap requires an update that created one kind of those steps, deleted the other, and did nothing else.
func requireSwap(t *testing.T, result outcome, created, deleted string) {
	t.Helper()
	wanted := map[string][]apitype.OpType{}
	for prefix, operation := range map[string]apitype.OpType{created: apitype.OpCreate, deleted: apitype.OpDelete} {
		require.NotEmpty(t, result.touched(prefix))
		for _, name := range result.touched(prefix) {
			wanted[name] = []apitype.OpType{operation}
		}
	}
	require.Equal(t, wanted, result.steps, result.log)
}

// One cluster serves both directions: the example builds it, the stack file takes it over, and the
// example takes it back.
func TestComposedExampleAndTheStackFileTakeOverFromEachOther(t *testing.T) {
	t.Parallel()
	s := newStack(t, "composed", "../Pulumi.staging.yaml", nil)
	s.use("examples/composed")
	s.up()
	site := s.eksSite("west", "us-west-2")
	requireDatabasesRun(s, site.key, site.cluster)
	events, pods, claims, outputs := len(site.history()), len(site.Journal()), site.claims("orders"), s.outputs

	s.use(".")
	requireSwap(t, s.up(), records, specs)
	assert.Equal(t, outputs, s.outputs)
	require.Empty(t, s.preview().steps)

	s.use("examples/composed")
	requireSwap(t, s.preview(), specs, records)
	requireSwap(t, s.up(), specs, records)
	assert.Equal(t, outputs, s.outputs, "other stacks refer to these")
	assert.Empty(t, site.history()[events:], "EKS was asked to do something")
	assert.Empty(t, site.Journal()[pods:], "a pod started or stopped")
	assert.Equal(t, claims, site.claims("orders"))
	assert.Equal(t, s.output("tidbCredentials.west.orders.password"), string(site.secret("orders", "orders-init")["root"]))
	assert.Empty(t, s.preview().steps)
}

// rollOut runs the example on stacks that share the first one's project.
func rollOut(t *testing.T, stacks ...*stack) (stdout, stderr string, err error) {
	args := []string{"."}
	for _, s := range stacks {
		args = append(args, s.scratch.Name)
	}
	var out, log bytes.Buffer
	command := stacks[0].scratch.Command(t.Context(), built(t, "examples/rollout"), args...)
	command.Stdout, command.Stderr = &out, &log
	err = proc.Run(command)
	return out.String(), log.String(), err
}

// moveInto puts a stack that is not deployed yet into the project and backend of another.
func (s *stack) moveInto(other *stack) {
	ctx := s.t.Context()
	s.scratch.Dir, s.scratch.Env = other.scratch.Dir, other.scratch.Env
	s.edit(nil)
	require.NoError(s.t, other.engine.Workspace().CreateStack(ctx, s.scratch.Name))
	s.engine = must(s.scratch.Auto(ctx))
}

// deployedGKE finds the site of a stack that another process brought up.
func (s *stack) deployedGKE(key string) gkeSite {
	s.outputs = must(s.engine.Outputs(s.t.Context()))
	site := s.gkeSite(key)
	s.owner.Cleanup(site.Stop)
	return site
}

func TestRolloutAndExistingClusterExamples(t *testing.T) {
	t.Parallel()
	const central = "sites.central."
	newGKE := func(name string) *stack {
		return newStack(t, name, "testdata/gke.yaml", edits{
			central + "gke.project": "rollout-project", central + "gke.zones": "[us-central1-a, us-central1-b, us-central1-c]",
			central + "nodePools": "{system: {instanceType: e2-standard-4, size: 3}}",
		})
	}
	first, second := newGKE("rollout-first"), newGKE("rollout-second")
	second.moveInto(first)

	second.edit(edits{central + "tidbClusters.shop": "{version: latest, pd: {pool: system}, tikv: {pool: system}, tidb: {pool: system}}"})
	_, log, err := rollOut(t, first, second)
	require.Error(t, err)
	require.Contains(t, log, "the preview of rollout-second failed")
	require.Contains(t, log, "is not a TiDB release")
	require.Empty(t, must(first.engine.History(t.Context(), 0, 0)), "the first stack was updated")

	second.edit(edits{central + "tidbClusters.shop.version": "v8.5.7"})
	printed, log, err := rollOut(t, first, second)
	require.NoError(t, err, log)
	empty, withShop := first.deployedGKE("central"), second.deployedGKE("central")
	assert.Len(t, empty.nodes("system"), 3)
	requireDatabasesRun(second, "central", withShop.cluster)
	assert.Equal(t, "rollout-second central shop "+withShop.service("shop", "shop-sql").Status.LoadBalancer.Ingress[0].IP+":4000\n", printed)
	withShop.Stop()

	t.Run("existing cluster", func(t *testing.T) { testExistingClusterExample(t, empty.cluster, first.output("kubeconfigs.central")) })
}

func testExistingClusterExample(t *testing.T, site cluster, kubeconfig string) {
	const internal = "networking.gke.io/load-balancer-type"
	must(site.Client().StorageV1().StorageClasses().Create(t.Context(), &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "theirs"}, Provisioner: "pd.csi.storage.gke.io", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{}))
	s := newStack(t, "existing", os.DevNull, nil)
	s.use("examples/existing-cluster")
	require.NoError(t, s.engine.SetAllConfig(t.Context(), auto.ConfigMap{
		"kubeconfig": {Value: kubeconfig, Secret: true}, "clusterName": {Value: "theirs"}, "storageClass": {Value: "theirs"}, "clients": {Value: "10.0.0.0/8"},
	}))
	require.NoError(t, s.engine.SetConfigWithOptions(t.Context(), `balancerAnnotations["`+internal+`"]`, auto.ConfigValue{Value: "Internal"}, &auto.ConfigOptions{Path: true}))
	s.up()

	site.stack = s
	for component, replicas := range map[string]int{"pd": 3, "tikv": 3, "tidb": 2} {
		site.requirePlaced("orders", component, "system", replicas)
	}
	service := site.service("orders", "orders-sql")
	assert.Equal(t, corev1.ServiceTypeLoadBalancer, service.Spec.Type)
	assert.Equal(t, "Internal", service.Annotations[internal])
	assert.Equal(t, []string{"10.0.0.0/8"}, service.Spec.LoadBalancerSourceRanges)
	assert.Equal(t, service.Status.LoadBalancer.Ingress[0].IP, s.output("orders.host"))
	assert.Equal(t, string(site.secret("orders", "orders-init")["root"]), s.output("orders.password"))
	assert.Len(t, site.claims("orders"), 6)
	assert.Empty(t, s.preview().steps)

	// The cluster stays, so this is the one destroy that can leave something behind.
	s.destroy()
	assert.Empty(t, site.pods("tidb-orders", ""))
	assert.Empty(t, site.claims("orders"))
	assert.Len(t, site.nodes("system"), 3)
}
