// Package kubeapi connects hooks to the cluster of a kubeconfig, and to no other.
package kubeapi

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// Client reaches both built-in and custom resources.
type Client struct {
	kubernetes.Interface
	Custom dynamic.Interface
	// Config is for streams, such as a command in a pod.
	Config *rest.Config
}

// ErrNoCluster is what a preview gets for a cluster that it has yet to create.
var ErrNoCluster = errors.New("the cluster does not exist yet")

// Connection gives the same client each time. It blocks until the kubeconfig is resolved.
type Connection func() (*Client, error)

// Connect prepares a connection, and dials nothing.
func Connect(ctx context.Context, kubeconfig pulumi.StringInput) Connection {
	return sync.OnceValues(func() (*Client, error) {
		text, known, err := step.Await[string](ctx, kubeconfig.ToStringOutput())
		if err != nil {
			return nil, err
		}
		if !known || text == "" {
			return nil, ErrNoCluster
		}
		config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("reading the kubeconfig: %w", err)
		}
		return newClient(config)
	})
}

func newClient(config *rest.Config) (*Client, error) {
	// Waits pace themselves, and a client-side limit would hide their last answer behind its own error.
	config.QPS, config.Timeout, config.WarningHandler = -1, 30*time.Second, rest.NoWarnings{}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	custom, err := dynamic.NewForConfig(config)
	return &Client{typed, custom, config}, err
}
