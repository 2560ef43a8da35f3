package kubeapi_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

func TestALateKubeconfigLeavesALookAllItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		late := kubeapi.Connection(func() (*kubeapi.Client, error) {
			time.Sleep(time.Hour)
			return &kubeapi.Client{}, nil
		})
		ctx, cancel := late.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		<-ctx.Done()
		assert.Equal(t, time.Hour+10*time.Second, time.Since(began))
	})
}
