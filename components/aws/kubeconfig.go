package aws

import (
	"context"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// reach is what decides whether the deployer gets through to the API.
type reach struct {
	Deployer string      `json:"deployer"`
	API      awsspec.API `json:"api"`
}

// connect makes the kubeconfig, and a provider that is used only once the API lets the deployer in.
func (c *ControlPlane) connect(deployer string, granted pulumi.Resource) error {
	args := []string{"eks", "get-token", "--cluster-name", c.ClusterName, "--region", c.account.spec.Region, "--output", "json"}
	if role := c.account.spec.AssumeRole; role != "" {
		args = append(args, "--role-arn", role)
	}
	c.Kubeconfig = kubeobject.Kubeconfig(c.ClusterName, c.Cluster.Endpoint, c.Cluster.CertificateAuthority.Data().Elem(), clientcmdapi.ExecConfig{Command: "aws", Args: args})
	c.kube = kubeobject.Connect(c.run.Lifetime(), c.Kubeconfig)
	c.foreignClasses = kubeobject.ListForeignClasses(c.run.Lifetime(), c.kube)

	reached, err := step.New(c.run, c.name+"/reachable", step.Work[reach]{
		Input: reach{deployer, c.spec.API},
		Apply: func(ctx context.Context, _ *reach) error { return c.kube.Await(ctx, "aws", c.run.Progress(c)) },
	}, pulumi.Parent(c), step.After(c.Cluster, granted))
	if err != nil {
		return err
	}
	c.Provider, err = kubernetes.NewProvider(c.run.Context, c.name+"/kubernetes", &kubernetes.ProviderArgs{
		Kubeconfig: c.Kubeconfig,
		// Without it, a changed kubeconfig would replace every object in the cluster.
		ClusterIdentifier: c.issuer(),
	}, pulumi.Parent(c), step.After(reached))
	return err
}
