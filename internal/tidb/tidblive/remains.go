package tidblive

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// KeptCredentials reads those of a database that was removed, or gives nil.
func (d Database) KeptCredentials(ctx context.Context, secret string) (tidbobject.Credentials, error) {
	found, err := d.Client.CoreV1().Secrets(d.namespace()).Get(ctx, secret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	kept := tidbobject.Credentials{}
	for key, value := range found.Data {
		kept[key] = string(value)
	}
	return kept, nil
}

// Erase deletes the namespace and its volumes, and is nil once the volumes are gone.
func (d Database) Erase(ctx context.Context) error {
	volumes := d.Client.CoreV1().PersistentVolumes()
	list, err := volumes.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(list.Items, func(volume corev1.PersistentVolume) bool {
		return volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.Namespace != d.namespace()
	})
	for _, volume := range own {
		// A local disk goes with its node.
		if volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete || volume.Spec.Local != nil {
			continue
		}
		patch := []byte(`{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}`)
		if _, err := volumes.Patch(ctx, volume.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	// The namespace would take its claims with it, but only after a pause.
	if err := d.Client.CoreV1().PersistentVolumeClaims(d.namespace()).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	if err := d.Client.CoreV1().Namespaces().Delete(ctx, d.namespace(), metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return err
	}
	if left := slices.DeleteFunc(own, func(volume corev1.PersistentVolume) bool { return volume.Spec.Local != nil }); len(left) > 0 {
		return fmt.Errorf("%d volumes are being deleted", len(left))
	}
	return nil
}
