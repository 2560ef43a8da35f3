package kubeobject_test

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

func deployed(t *testing.T, args kubeobject.Args, opts ...pulumi.ResourceOption) mockrun.Deployed {
	t.Helper()
	var stack mockrun.Stack
	require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
		_, err := kubeobject.New(ctx, "object", args, opts...)
		return err
	}))
	return stack.State["object"]
}

func output(text string) pulumi.StringOutput { return pulumi.String(text).ToStringOutput() }

func TestAnObjectHasTheProvidersOwnToken(t *testing.T) {
	for token, args := range map[string]kubeobject.Args{
		"kubernetes:core/v1:Service":                  {Object: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}},
		"kubernetes:pingcap.com/v1alpha1:TidbCluster": {Object: metav1.TypeMeta{APIVersion: "pingcap.com/v1alpha1", Kind: "TidbCluster"}},
		"kubernetes:core/v1:NamespacePatch":           {Object: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, Kept: true},
	} {
		request := deployed(t, args).Request
		assert.Equal(t, token, request.Type)
		assert.Equal(t, args.Kept, request.GetRetainOnDelete(), token)
	}
}

func TestLateFieldsJoinTheObjectsOwn(t *testing.T) {
	service := deployed(t, kubeobject.Args{
		Object: corev1.Service{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: metav1.ObjectMeta{Name: "sql", Annotations: map[string]string{"own": "a"}},
			Spec:       corev1.ServiceSpec{ClusterIP: "None", ExternalIPs: []string{"192.0.2.1"}, AllocateLoadBalancerNodePorts: new(false)},
		},
		Annotations: pulumi.StringMap{"example.com/late": output("b")},
		Late:        map[string]pulumi.Input{"spec.clusterIP": output("10.0.0.9"), "spec.selector.app": output("tidb")},
	})
	assert.JSONEq(t, `{
		"apiVersion": "v1", "kind": "Service",
		"metadata": {"name": "sql", "annotations": {"own": "a", "example.com/late": "b", "pulumi.com/patchForce": "true"}},
		"spec": {"clusterIP": "10.0.0.9", "selector": {"app": "tidb"}, "externalIPs": ["192.0.2.1"], "allocateLoadBalancerNodePorts": false}
	}`, plain.JSON(service.Inputs.Mappable()))
}

func TestOnlyASecretsDataIsHidden(t *testing.T) {
	const password = "a\"b\n€"
	secret := deployed(t, kubeobject.Args{
		Object: corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Name: "root"}},
		Late:   kubeobject.SecretData(pulumi.StringMap{"password": pulumi.String(password)}.ToStringMapOutput()),
	}, kubeobject.HiddenData())
	require.True(t, secret.Inputs["data"].IsSecret())
	assert.False(t, secret.Inputs["metadata"].ContainsSecrets())
	assert.Equal(t, []string{"data"}, secret.Request.AdditionalSecretOutputs)
	data, err := plain.Convert[map[string][]byte](secret.Inputs["data"].SecretValue().Element.Mappable())
	require.NoError(t, err)
	assert.Equal(t, password, string(data["password"]))
}

func TestADiskClassKeepsItsVolumesAndCanGrow(t *testing.T) {
	var stack mockrun.Stack
	declare := func(name string) error {
		return stack.Up(func(ctx *pulumi.Context) error {
			class := kubeobject.DiskClass(name, "ebs.csi.aws.com", map[string]string{"type": "gp3"})
			none := func() ([]string, error) { return nil, nil }
			_, err := kubeobject.CloudClass{Token: "shoal:aws:StorageClass", Name: "disks", Class: class, Foreign: none}.Declare(ctx, &pulumi.ResourceState{}, &problem.List{})
			return err
		})
	}
	require.ErrorContains(t, declare(""), "Name: ")
	assert.Empty(t, stack.State)

	require.NoError(t, declare("fast"))
	class, err := plain.Convert[storagev1.StorageClass](stack.State["disks/class"].Inputs.Mappable())
	require.NoError(t, err)
	assert.Equal(t, new(corev1.PersistentVolumeReclaimRetain), class.ReclaimPolicy)
	assert.Equal(t, new(storagev1.VolumeBindingWaitForFirstConsumer), class.VolumeBindingMode)
	assert.Equal(t, new(true), class.AllowVolumeExpansion)
	assert.Equal(t, map[string]string{"type": "gp3", "csi.storage.k8s.io/fstype": "ext4"}, class.Parameters, "ext4 alone takes nodelalloc")
	assert.Equal(t, "disks", resource.URN(stack.State["disks/class"].Request.Parent).Name())
}

func TestAChartComesFromItsMirrorIfItHasOne(t *testing.T) {
	const home = "https://charts.example.com"
	for mirror, want := range map[string]string{"": home, "https://mirror.example.com": "https://mirror.example.com"} {
		var stack mockrun.Stack
		require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
			_, err := kubeobject.Chart{Name: "cilium", Version: "1.2.3", Home: home, Mirror: mirror}.Install(ctx, "west")
			return err
		}))
		release := stack.State["west/cilium"].Inputs.Mappable()
		assert.Equal(t, want, plain.At(release, "repositoryOpts", "repo"))
		assert.Equal(t, []any{"cilium", "1.2.3"}, []any{release["name"], release["version"]})
	}
}

func TestAKubeconfigIsSecretAndLeadsToItsCluster(t *testing.T) {
	exec := clientcmdapi.ExecConfig{Command: "aws", Args: []string{"eks", "get-token"}}
	kubeconfig := kubeobject.Kubeconfig("west", output("https://127.0.0.1:1"), output("Y2E="), exec)
	text, _, err := step.Await[string](t.Context(), kubeconfig)
	require.NoError(t, err)
	assert.True(t, pulumi.IsSecret(kubeconfig))
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, "https://127.0.0.1:1", config.Host)
	assert.Equal(t, "ca", string(config.CAData))
	assert.Equal(t, exec.Args, config.ExecProvider.Args)

	_, _, err = step.Await[string](t.Context(), kubeobject.Kubeconfig("west", output("https://127.0.0.1:1"), output("not base64"), exec))
	assert.ErrorContains(t, err, "certificate authority")
}

func TestConnectNeverFallsBackToAnotherCluster(t *testing.T) {
	const kubeconfig = `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}], "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}]}`
	connect := kubeobject.Connect(t.Context(), output(kubeconfig))
	client, err := connect()
	require.NoError(t, err)
	assert.Equal(t, "https://127.0.0.1:1", client.Config.Host)
	again, _ := connect()
	assert.Same(t, client, again)

	unknown := pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return kubeconfig }).(pulumi.StringOutput)
	for _, missing := range []pulumi.StringInput{pulumi.String(""), unknown} {
		_, err = kubeobject.Connect(t.Context(), missing)()
		assert.ErrorIs(t, err, kubeapi.ErrNoCluster)
	}
	failure := errors.New("the cluster failed")
	_, err = kubeobject.Connect(t.Context(), output("").ApplyT(func(string) (string, error) { return "", failure }).(pulumi.StringOutput))()
	assert.ErrorIs(t, err, failure)
}
