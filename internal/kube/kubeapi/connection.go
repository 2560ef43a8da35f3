package kubeapi

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

const reachTimeout = 5 * time.Minute

// ErrNoCluster is what a preview gets for a cluster that it has yet to create.
var ErrNoCluster = errors.New("the cluster does not exist yet")

// Connection gives the same client each time. It blocks until the kubeconfig is resolved.
type Connection func() (*Client, error)

// WithTimeout limits a look at the cluster. Its time begins once the kubeconfig is resolved, which can take as long
// as the cluster's own update.
func (connect Connection) WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	_, _ = connect() // The look reports the error.
	return context.WithTimeout(ctx, limit)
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
