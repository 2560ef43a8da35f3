package kubeadmlive

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Storage is a cluster's storage at one moment.
type Storage struct {
	// Classes names the storage classes.
	Classes []string
	// Volumes counts the volumes, by the class that each was made with.
	Volumes map[string]int
}

// Storage reads what an edit of a storage class must agree with.
func (c Cluster) Storage(ctx context.Context) (Storage, error) {
	classes, err := c.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return Storage{}, err
	}
	volumes, err := c.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return Storage{}, err
	}
	storage := Storage{Volumes: map[string]int{}}
	for _, class := range classes.Items {
		storage.Classes = append(storage.Classes, class.Name)
	}
	for _, volume := range volumes.Items {
		storage.Volumes[volume.Spec.StorageClassName]++
	}
	return storage, nil
}
