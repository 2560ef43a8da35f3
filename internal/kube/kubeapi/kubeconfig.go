package kubeapi

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

const reachTimeout = 5 * time.Minute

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

// Await covers the seconds that new access takes to work. command is the one that gives tokens.
func (connect Connection) Await(ctx context.Context, command string, progress wait.Report) error {
	client, err := connect()
	if err != nil {
		return err
	}
	err = wait.Until(ctx, reachTimeout, progress, func(ctx context.Context) error {
		_, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
		return err
	})
	if err != nil {
		return fmt.Errorf("the Kubernetes API cannot be reached; check that the `%s` command is installed and that api.publicCidrs or api.privateCidrs has this machine's address: %w", command, err)
	}
	return nil
}
