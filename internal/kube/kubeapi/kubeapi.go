// Package kubeapi connects hooks to the cluster of a kubeconfig, and to no other.
package kubeapi

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Client reaches both built-in and custom resources.
type Client struct {
	kubernetes.Interface
	Custom dynamic.Interface
	// Config is for streams, such as a command in a pod.
	Config *rest.Config
}

// Connect makes a client from the text of a kubeconfig. It dials nothing.
func Connect(kubeconfig string) (*Client, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// Waits pace themselves, and a client-side limit would hide their last answer behind its own error.
	config.QPS, config.Timeout, config.WarningHandler = -1, 30*time.Second, rest.NoWarnings{}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	custom, err := dynamic.NewForConfig(config)
	return &Client{typed, custom, config}, err
}

// IgnoreGone drops the error for an object that does not exist.
func IgnoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
