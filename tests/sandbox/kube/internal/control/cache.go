package control

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// Cache holds every object of one kind.
type Cache[T metav1.Object] struct {
	store cache.Store
}

// Get returns an object, or nil. The namespace of a cluster-wide object is empty.
func (c Cache[T]) Get(namespace, name string) T {
	item, _, _ := c.store.GetByKey(cache.NewObjectName(namespace, name).String())
	object, _ := item.(T)
	return object
}

// List returns every object, in a stable order.
func (c Cache[T]) List() []T {
	var objects []T
	for _, item := range c.store.List() {
		objects = append(objects, item.(T))
	}
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}
