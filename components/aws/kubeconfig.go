package aws

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/kubeapi"
	"github.com/shoal-iac/shoal/internal/step"
	"github.com/shoal-iac/shoal/internal/wait"
)

// reach is what decides whether the deployer gets through to the API.
type reach struct {
	Deployer string      `json:"deployer"`
	API      awsspec.API `json:"api"`
}

// connect makes the kubeconfig, and a provider that is used only once the API lets the deployer in.
func (c *ControlPlane) connect(deployer string, granted pulumi.Resource) error {
	kubeconfig := pulumi.All(c.cluster.Endpoint, c.cluster.CertificateAuthority.Data().Elem()).ApplyT(func(values []any) (string, error) {
		return c.kubeconfig(values[0].(string), values[1].(string))
	})
	c.Kubeconfig = pulumi.ToSecret(kubeconfig).(pulumi.StringOutput)
	c.kube = kubeapi.Connect(c.run.Context.Context(), c.Kubeconfig)

	reached, err := step.New(c.run, c.name+"/reachable", step.Work[reach]{
		Input: reach{deployer, c.spec.API},
		Apply: func(ctx context.Context, _ *reach) error { return c.awaitAPI(ctx) },
	}, pulumi.Parent(c), step.After(c.cluster, granted))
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

// awaitAPI covers the seconds that a new access entry takes to work.
func (c *ControlPlane) awaitAPI(ctx context.Context) error {
	client, err := c.kube()
	if err != nil {
		return err
	}
	err = wait.Until(ctx, reachTimeout, c.run.Progress(c), func(ctx context.Context) error {
		_, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
		return err
	})
	if err != nil {
		return fmt.Errorf("the Kubernetes API cannot be reached; check that the `aws` command is installed and that api.publicCidrs or api.privateCidrs has this machine's address: %w", err)
	}
	return nil
}

func (c *ControlPlane) kubeconfig(endpoint, encodedCA string) (string, error) {
	authority, err := base64.StdEncoding.DecodeString(encodedCA)
	if err != nil {
		return "", fmt.Errorf("reading the cluster's certificate authority: %w", err)
	}
	name := c.ClusterName
	args := []string{"eks", "get-token", "--cluster-name", name, "--region", c.account.spec.Region, "--output", "json"}
	if role := c.account.spec.AssumeRole; role != "" {
		args = append(args, "--role-arn", role)
	}
	encoded, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: endpoint, CertificateAuthorityData: authority}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", Command: "aws", Args: args,
			InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		}}},
	})
	return string(encoded), err
}
