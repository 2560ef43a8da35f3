package tidb_test

import (
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// deployed is Pulumi's mocks, with a state that lasts from run to run. The zero value answers no call.
type deployed struct {
	mutex    sync.Mutex
	old, now map[string]pulumi.MockResourceArgs
	// uid is what Kubernetes gives each object.
	uid string
}

func (d *deployed) outputs(args pulumi.MockResourceArgs) resource.PropertyMap {
	outputs := resource.NewPropertyMapFromMap(args.Inputs.Mappable())
	if metadata := outputs["metadata"]; metadata.IsObject() {
		metadata.ObjectValue()["uid"] = resource.NewProperty(d.uid)
	}
	return outputs
}

func (d *deployed) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	args.Inputs = d.outputs(args)
	d.now[args.Name] = args
	return args.Name, args.Inputs, nil
}

func (d *deployed) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if d.old == nil {
		return nil, nil
	}
	resources := map[string]any{}
	for name, one := range d.old {
		urn := "urn:pulumi:dev::shop::shoal:tidb:TidbCluster$" + one.TypeToken + "::" + name
		if !strings.Contains(one.RegisterRPC.GetParent(), "shoal:tidb:TidbCluster") {
			urn = "urn:pulumi:dev::shop::" + one.TypeToken + "::" + name
		}
		resources[urn] = map[string]any{"type": one.TypeToken, "outputs": resource.NewProperty(one.Inputs)}
	}
	return resource.NewPropertyMapFromMap(map[string]any{"outputs": resources}), nil
}

// up runs an update of one database. check may be nil.
func (d *deployed) up(edit func(*tidb.TidbClusterArgs), check func(*pulumi.Context, *tidb.TidbCluster)) error {
	d.now = map[string]pulumi.MockResourceArgs{}
	err := pulumi.RunErr(func(ctx *pulumi.Context) error {
		operator, err := newOperator(ctx)
		if err != nil {
			return err
		}
		data := tidbspec.Placement{StorageClass: "fast"}
		args := tidb.TidbClusterArgs{
			Operator: operator, Name: "orders", Spec: tidbspec.Cluster{Version: "v8.5.7", AllowedCIDRs: []string{"10.0.0.0/8"}},
			Placements: map[tidbspec.Role]tidbspec.Placement{tidbspec.PD: data, tidbspec.TiKV: data, tidbspec.TiDB: {}},
		}
		edit(&args)
		database, err := tidb.NewTidbCluster(ctx, "orders", args)
		if err == nil && check != nil {
			check(ctx, database)
		}
		return err
	}, pulumi.WithMocks("shop", "dev", d))
	if err == nil {
		d.old = maps.Clone(d.now)
	}
	return err
}

func (d *deployed) input(name string) string { return d.old[name].Inputs["input"].StringValue() }

func unedited(*tidb.TidbClusterArgs) {}

func TestPlainMocksNeedNoCluster(t *testing.T) {
	require.NoError(t, (&deployed{}).up(unedited, func(ctx *pulumi.Context, database *tidb.TidbCluster) {
		password, _, err := step.Await[string](ctx.Context(), database.RootPassword)
		assert.NoError(t, err)
		assert.NotEmpty(t, password)
		spec, _, err := step.Await[map[string]any](ctx.Context(), database.Cluster.Spec)
		assert.NoError(t, err)
		assert.Equal(t, "v8.5.7", spec["version"])
		assert.Equal(t, "orders/orders-sql", database.Service.PulumiResourceName())
		assert.Same(t, database.Cluster, database.Objects["cluster"])
	}))
}

func TestAProgramGetsTheStackFilesVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*tidb.TidbClusterArgs)
		want string
	}{
		"a smaller volume": {func(a *tidb.TidbClusterArgs) { a.Spec.TiKV.Storage.Size = "50Gi" }, "tikv.storage.size: volumes cannot shrink, and the operator would ignore it; keep 100Gi"},
		"internal TLS":     {func(a *tidb.TidbClusterArgs) { a.Spec.TLS.Internal = true }, "tls.internal: the components of a running cluster"},
		"a downgrade":      {func(a *tidb.TidbClusterArgs) { a.Spec.Version = "v8.5.6" }, "version: the cluster has run v8.5.7"},
		"another class":    {func(a *tidb.TidbClusterArgs) { a.Placements[tidbspec.TiKV] = tidbspec.Placement{StorageClass: "slow"} }, "tikv.storage.class: the operator would leave"},
		"a larger volume":  {func(a *tidb.TidbClusterArgs) { a.Spec.TiKV.Storage.Size = "200Gi" }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var stack deployed
			require.NoError(t, stack.up(unedited, nil))
			if err := stack.up(c.edit, nil); c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
				assert.NotContains(t, stack.now, "orders/cluster")
			}
		})
	}
}

func TestAWaitRunsAgainWhenItsObjectIsMadeAgain(t *testing.T) {
	stack := deployed{uid: "first"}
	require.NoError(t, stack.up(unedited, nil))
	first := stack.input("orders/ready")
	require.NoError(t, stack.up(unedited, nil))
	assert.Equal(t, first, stack.input("orders/ready"))
	stack.uid = "second"
	require.NoError(t, stack.up(unedited, nil))
	assert.NotEqual(t, first, stack.input("orders/ready"))
}

func TestAReleasedDatabaseGetsNoMarkAndNoNewWait(t *testing.T) {
	stack := deployed{uid: "first"}
	require.NoError(t, stack.up(unedited, nil))
	marks := func() (all []any) {
		for _, name := range []string{"orders/namespace", "orders/cluster"} {
			all = append(all, plain.At(stack.old[name].Inputs.Mappable(), "metadata", "annotations", "shoal/owner"))
		}
		return all
	}
	assert.Equal(t, []any{"shop/dev", "shop/dev"}, marks())

	// The release stored the goal with no owner, and waited with the same input.
	released := strings.Replace(stack.input("orders/goal"), `,"owner":"shop/dev"`, "", 1)
	for _, name := range []string{"orders/goal", "orders/ready"} {
		stack.old[name].Inputs["input"] = resource.NewProperty(released)
	}
	require.NoError(t, stack.up(unedited, nil))
	assert.Equal(t, []any{nil, nil}, marks())
	assert.Equal(t, []string{released, released}, []string{stack.input("orders/goal"), stack.input("orders/ready")})

	stack.uid = "second"
	for range 2 {
		require.NoError(t, stack.up(unedited, nil))
		assert.Contains(t, stack.input("orders/ready"), "second")
	}
}
