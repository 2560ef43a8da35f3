package program

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components"
	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/gcp"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

// cloud stands for AWS and Google. It notes each call, and gives the answer whose key matches it.
type cloud struct {
	mutex   sync.Mutex
	calls   []string
	answers map[string]string
}

func newCloud(t *testing.T, answers map[string]string) *cloud {
	c := &cloud{answers: answers}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	for _, api := range []string{"CONTAINER", "COMPUTE", "STORAGE"} {
		t.Setenv("GOOGLE_"+api+"_CUSTOM_ENDPOINT", server.URL+"/")
	}
	return c
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	call := r.Method + " " + r.URL.Path
	c.calls = append(c.calls, call)
	for pattern, answer := range c.answers {
		if regexp.MustCompile(pattern).MatchString(call) {
			_, _ = fmt.Fprint(w, answer)
			return
		}
	}
	w.WriteHeader(http.StatusForbidden)
}

func (c *cloud) called(pattern string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.ContainsFunc(c.calls, regexp.MustCompile(pattern).MatchString)
}

// echo is the mocks of Pulumi's own guide to unit tests.
type echo struct {
	mutex sync.Mutex
	types []string
}

func (e *echo) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.types = append(e.types, args.TypeToken)
	return args.Name + "_id", args.Inputs, nil
}

func (*echo) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return resource.PropertyMap{}, nil
}

func TestPlainMocksNeedNoCloud(t *testing.T) {
	spec := tidbspec.Cluster{Version: "v8.5.7", Backup: &tidbspec.Backup{Schedule: "0 3 * * *"}}
	database := func(ctx *pulumi.Context) func(tidb.TidbClusterArgs, pulumi.ResourceOption, error) error {
		return func(args tidb.TidbClusterArgs, provided pulumi.ResourceOption, err error) error {
			if err != nil {
				return err
			}
			return failure(tidb.NewTidbCluster(ctx, "own.orders", args, provided))
		}
	}
	onEKS := func(p *onAWS) {
		p.then = func(ctx *pulumi.Context, plane *aws.ControlPlane, _ *aws.NodePool, addons *aws.Addons) error {
			operator := made(tidb.NewOperator(ctx, "own", tidb.OperatorArgs{Provider: plane.Provider, Kubeconfig: plane.Kubeconfig}))
			return database(ctx)(aws.Provision(ctx, aws.ProvisionArgs{Addons: addons, Operator: operator, Name: "orders", Spec: spec}))
		}
	}
	onGKE := func(p *onGCP) {
		p.then = func(ctx *pulumi.Context, plane *gcp.ControlPlane, _ *gcp.NodePool) error {
			operator := made(tidb.NewOperator(ctx, "own", tidb.OperatorArgs{Provider: plane.Provider, Kubeconfig: plane.Kubeconfig}))
			return database(ctx)(gcp.Provision(ctx, gcp.ProvisionArgs{ControlPlane: plane, Operator: operator, Name: "orders", Spec: spec}))
		}
	}
	for name, program := range map[string]pulumi.RunFunc{
		"EKS": awsProgram(onEKS),
		"EKS in an existing network": awsProgram(onEKS, func(p *onAWS) {
			p.vpc.Spec = awsspec.Vpc{ID: "vpc-00000001", Subnets: map[string]string{"us-west-2a": "subnet-0000000a", "us-west-2b": "subnet-0000000b"}}
		}),
		"EKS in a given network": awsProgram(onEKS, func(p *onAWS) {
			p.vpc.Existing = &aws.ExistingVpc{ID: output("vpc_id"), CIDR: output("10.8.0.0/16"), Subnets: map[string]pulumi.StringInput{"us-west-2a": output("a_id"), "us-west-2b": output("b_id")}}
		}),
		"GKE": gcpProgram(onGKE),
		"GKE in an existing network": gcpProgram(onGKE, func(p *onGCP) {
			p.vpc.Spec = gcpspec.Vpc{Network: "shared", Subnet: "nodes", PodRange: "pods", ServiceRange: "services", ControlPlaneCIDR: "172.16.0.0/28"}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			cloud, mocks := newCloud(t, nil), &echo{}
			require.NoError(t, pulumi.RunErr(program, pulumi.WithMocks("shop", "dev", mocks)))
			assert.Contains(t, mocks.types, "kubernetes:pingcap.com/v1alpha1:TidbCluster")
			assert.Empty(t, cloud.calls)
		})
	}
}

// deployedBy is a stack that a program has brought up, with no hook run.
func deployedBy(t *testing.T, program pulumi.RunFunc) *mockrun.Stack {
	s := &mockrun.Stack{
		Lookup: func(token string, args resource.PropertyMap) (map[string]any, error) {
			result, err := (&engine{}).Call(pulumi.MockCallArgs{Token: token, Args: args})
			return result.Mappable(), err
		},
		Computed: func(token, name string) map[string]any { return computed(resourceID{token, name}) },
	}
	require.NoError(t, s.Run(mockrun.Command{Hooks: none}, program))
	return s
}

func none(string) bool { return false }

// only runs the hooks whose names end so.
func only(suffix string) func(string) bool {
	return func(hook string) bool { return strings.HasSuffix(hook, suffix) }
}

func TestANewVersionIsJudgedByWhatEKSRuns(t *testing.T) {
	const cluster, group = `^GET /clusters/[^/]+$`, `^GET /clusters/.*/node-groups/`
	pinned := func(image string) pulumi.RunFunc {
		return awsProgram(func(p *onAWS) { p.pool.Spec.ImageVersion = image })
	}
	upgraded := awsProgram(func(p *onAWS) { p.plane.KubernetesVersion = "1.36" })
	s := deployedBy(t, pinned("1.35.0-20260101"))

	newCloud(t, map[string]string{cluster: `{"cluster": {"version": "1.37"}}`, group: `{"nodegroup": {"version": "1.35", "releaseVersion": "1.35.0-20261201"}}`})
	assert.ErrorContains(t, s.Run(mockrun.Command{Preview: true, Hooks: only("/version")}, upgraded), "the cluster runs 1.37 and an update cannot downgrade it")
	assert.ErrorContains(t, s.Run(mockrun.Command{Preview: true, Hooks: only("/roll")}, pinned("1.35.0-20260601")), "the nodes run 1.35.0-20261201")
	assert.NoError(t, s.Run(mockrun.Command{Preview: true, Hooks: only("/roll")}, pinned("1.35.0-20261201")))

	newCloud(t, nil)
	require.NoError(t, s.Run(mockrun.Command{Preview: true, Hooks: only("/version")}, upgraded))
	assert.Contains(t, strings.Join(s.Warnings, "\n"), "could not check which version the cluster runs")
	assert.ErrorContains(t, s.Run(mockrun.Command{Hooks: only("/version")}, upgraded), "could not check which version the cluster runs")
}

func TestAFailedGroupIsDeletedOnlyIfThisStackAskedForIt(t *testing.T) {
	s := deployedBy(t, awsProgram())
	cloud := newCloud(t, map[string]string{`^GET /clusters/.*/node-groups/`: `{"nodegroup": {"status": "CREATE_FAILED", "launchTemplate": {"id": "lt-theirs"}}}`})
	err := s.Run(mockrun.Command{Hooks: only("/clear")}, awsProgram(func(p *onAWS) { p.pool.Spec.Spot = true }))
	assert.ErrorContains(t, err, "does not use this pool's launch template")
	assert.False(t, cloud.called("^DELETE"))
}

func TestOnlyTheStacksOwnAddonsAreUpgraded(t *testing.T) {
	s := deployedBy(t, awsProgram())
	delete(s.State, "own/coredns")
	cloud := newCloud(t, map[string]string{`^GET .*/addons/`: `{"addon": {"addonVersion": "v1.36.0-eksbuild.1"}}`})
	require.NoError(t, s.Run(mockrun.Command{Hooks: only("/addon-upgrades")}, awsProgram(func(p *onAWS) { p.plane.KubernetesVersion = "1.36" })))
	assert.True(t, cloud.called("/addons/aws-ebs-csi-driver"))
	assert.False(t, cloud.called("/addons/coredns"))
}

func TestOnlyTheStacksOwnEndpointIsOpened(t *testing.T) {
	private := gcpProgram(func(p *onGCP) { p.plane.Spec.API = gcpspec.API{PrivateCIDRs: []string{"10.0.0.0/8"}} })
	for _, own := range []bool{true, false} {
		s := deployedBy(t, private)
		if !own { // Its creation failed, as another stack has a cluster of that name.
			delete(s.State, "own/cluster")
		}
		cloud := newCloud(t, map[string]string{"/clusters/|/operations/": `{"name": "open", "status": "DONE"}`})
		require.NoError(t, s.Run(mockrun.Command{Hooks: only("/endpoint")}, gcpProgram()))
		assert.Equal(t, own, cloud.called("^PUT"))
	}
}

func TestAnAccessEntryCannotChangeItsResourceInOneUpdate(t *testing.T) {
	listed := func(principal pulumi.StringInput) pulumi.RunFunc {
		return awsProgram(func(p *onAWS) { p.plane.Access = map[string]aws.Access{"team": {Principal: principal, Role: "view"}} })
	}
	s := deployedBy(t, listed(pulumi.String(someRole)))
	assert.ErrorContains(t, s.Run(mockrun.Command{Preview: true, Hooks: only("/access")}, listed(output(someRole))), "first remove the entry")
	assert.NoError(t, s.Run(mockrun.Command{Preview: true, Hooks: only("/access")}, listed(output(otherRole))))
}

func TestRemovingAClusterNeedsAnAllowance(t *testing.T) {
	for _, program := range []pulumi.RunFunc{awsProgram(), gcpProgram()} {
		s := deployedBy(t, program)
		nothing := func(allow components.Action) error {
			return s.Run(mockrun.Command{Preview: true}, func(ctx *pulumi.Context) error { beStrict(ctx, allow); return nil })
		}
		assert.ErrorContains(t, nothing(""), `ControlPlane "own" is refused: the site is deleted`)
		assert.NoError(t, nothing(components.Delete))
	}
}

func TestShorterRetentionIsWarnedOf(t *testing.T) {
	for before, after := range map[*mockrun.Stack]pulumi.RunFunc{
		deployedBy(t, awsProgram()): awsProgram(func(p *onAWS) { p.store.RetentionDays = 7 }),
		deployedBy(t, gcpProgram()): gcpProgram(func(p *onGCP) { p.store.RetentionDays = 7 }),
	} {
		require.NoError(t, before.Run(mockrun.Command{Preview: true, Hooks: none}, after))
		assert.Contains(t, strings.Join(before.Warnings, "\n"), "backups older than 7 days will expire")
	}
}
