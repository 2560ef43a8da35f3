package kubeobject_test

import (
	"net/http"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

func TestAStorageClassOfSomeoneElseIsNotTakenOver(t *testing.T) {
	server := apiserver.Use(t)
	server.Create("storage.k8s.io/v1", "StorageClass", "theirs", "provisioner: example.com/disks")
	server.Create("storage.k8s.io/v1", "StorageClass", "half-made", `{provisioner: example.com/disks, metadata: {annotations: {pulumi.com/patchForce: "true"}}}`)
	declare := func(name string, on *apiserver.Server) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			_, err := kubeobject.CloudClass{
				Token: "shoal:aws:StorageClass", Name: "class", Class: kubeobject.DiskClass(name, "example.com/disks", map[string]string{}),
				Foreign: kubeobject.ListForeignClasses(t.Context(), func() (*kubeapi.Client, error) { return on.Client, nil }),
			}.Declare(ctx, &pulumi.ResourceState{}, &problem.List{})
			return err
		}
	}
	preview := mockrun.Command{Preview: true}
	assert.ErrorContains(t, new(mockrun.Stack).Run(preview, declare("theirs", server)), "already has a storage class theirs")
	assert.NoError(t, new(mockrun.Stack).Up(declare("half-made", server)))
	assert.NoError(t, new(mockrun.Stack).Up(declare("new", server)))

	var stack mockrun.Stack
	broken := declare("new", server.Failing(http.StatusForbidden, "/storageclasses"))
	require.NoError(t, stack.Run(preview, broken))
	assert.Len(t, stack.Warnings, 1)
	assert.ErrorContains(t, stack.Up(broken), "could not check")
}
