package kubeobject

import (
	"context"
	"encoding/base64"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

// Kubeconfig is a secret kubeconfig that gets its tokens from a command, and so stays the same from run to run.
func Kubeconfig(name string, server, encodedCA pulumi.StringOutput, exec clientcmdapi.ExecConfig) pulumi.StringOutput {
	exec.APIVersion, exec.InteractiveMode = "client.authentication.k8s.io/v1beta1", clientcmdapi.IfAvailableExecInteractiveMode
	return pulumi.ToSecret(pulumi.All(server, encodedCA).ApplyT(func(values []any) (string, error) {
		authority, err := base64.StdEncoding.DecodeString(values[1].(string))
		if err != nil {
			return "", fmt.Errorf("reading the cluster's certificate authority: %w", err)
		}
		encoded, err := clientcmd.Write(clientcmdapi.Config{
			CurrentContext: name,
			Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
			Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: values[0].(string), CertificateAuthorityData: authority}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Exec: &exec}},
		})
		return string(encoded), err
	})).(pulumi.StringOutput)
}

// Connect prepares a hook's connection to the cluster of a kubeconfig that may not be resolved yet.
func Connect(ctx context.Context, kubeconfig pulumi.StringInput) kubeapi.Connection {
	return sync.OnceValues(func() (*kubeapi.Client, error) {
		text, known, err := step.Await[string](ctx, kubeconfig.ToStringOutput())
		if err != nil {
			return nil, err
		}
		if !known || text == "" {
			return nil, kubeapi.ErrNoCluster
		}
		return kubeapi.Connect(text)
	})
}
