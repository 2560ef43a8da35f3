package gcpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

// OpenEndpoint gives a private cluster its public endpoint, which admits only the authorised networks.
func (c *Cloud) OpenEndpoint(ctx context.Context, progress wait.Report) error {
	var operation struct{ Name, Status, StatusMessage string }
	update := map[string]any{"update": map[string]bool{"desiredEnablePrivateEndpoint": false}}
	if err := c.Container.Call(ctx, http.MethodPut, c.cluster(), update, &operation); err != nil {
		return fmt.Errorf("opening the public endpoint: %w", err)
	}
	return wait.Until(ctx, operationTimeout, progress, func(ctx context.Context) error {
		switch err := c.Container.Call(ctx, http.MethodGet, c.location()+"/operations/"+operation.Name, nil, &operation); {
		case err != nil:
			return err
		case operation.Status != "DONE":
			return errors.New("GKE is opening the public endpoint")
		case operation.StatusMessage != "":
			return wait.Permanent(fmt.Errorf("opening the public endpoint: %s", operation.StatusMessage))
		}
		return nil
	})
}
