package operator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// annotationDigest records what was last asked for, since the API server adds its defaults.
const annotationDigest = "sandbox.test/digest"

func metadata[Spec, Status any](owner *control.Object[Spec, Status], name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: owner.Namespace, Name: name, Labels: labels, OwnerReferences: owner.Owner()}
}

type object interface {
	comparable
	metav1.Object
}

type patcher[T any] interface {
	Patch(ctx context.Context, name string, kind types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

// apply writes an object only if it is missing or what is wanted of it has changed.
func apply[T object](ctx context.Context, client patcher[T], cache control.Cache[T], want T) error {
	digest := control.Hash(want)
	var absent T
	if current := cache.Get(want.GetNamespace(), want.GetName()); current != absent && current.GetAnnotations()[annotationDigest] == digest {
		return nil
	}
	want.SetAnnotations(control.Merge(want.GetAnnotations(), map[string]string{annotationDigest: digest}))
	data, err := json.Marshal(want)
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, want.GetName(), types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: "tidb-controller-manager", Force: new(true)})
	return err
}

// newService selects the pods that have meta's labels.
func newService(meta metav1.ObjectMeta, port int32, spec serviceSpec) *corev1.Service {
	pods := meta.Labels
	meta.Labels, meta.Annotations = control.Merge(spec.Labels, pods), spec.Annotations
	service := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: meta,
		Spec: corev1.ServiceSpec{
			Type:                  spec.Type,
			Selector:              pods,
			Ports:                 []corev1.ServicePort{{Name: "main", Protocol: corev1.ProtocolTCP, Port: cmp.Or(spec.Port, port), TargetPort: intstr.FromInt32(port)}},
			ExternalTrafficPolicy: spec.ExternalTrafficPolicy,
		},
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		service.Spec.LoadBalancerClass, service.Spec.LoadBalancerSourceRanges = spec.LoadBalancerClass, spec.LoadBalancerSourceRanges
	}
	return service
}

func (o *Operator) applyService(ctx context.Context, service *corev1.Service) error {
	return apply(ctx, o.env.Client.CoreV1().Services(service.Namespace), o.env.Services, service)
}

func (m component) syncServices(ctx context.Context) error {
	peer := newService(metadata(m.tidbCluster, m.fullName()+"-peer", m.selector(m.name)), ports[m.name], serviceSpec{})
	peer.Spec.ClusterIP, peer.Spec.PublishNotReadyAddresses = corev1.ClusterIPNone, true
	services := []*corev1.Service{peer}
	if m.name == pd || m.name == tiproxy || m.name == tidb && m.spec.Service != nil {
		spec := *cmp.Or(m.spec.Service, &serviceSpec{})
		services = append(services, newService(metadata(m.tidbCluster, m.fullName(), m.selector(m.name)), ports[m.name], spec))
	}
	return control.Each(ctx, services, m.applyService)
}

// syncConfig returns the name of the ConfigMap to mount. A new name is what restarts the pods.
func (m component) syncConfig(ctx context.Context) (string, error) {
	files := configFiles(m.spec)
	if files == nil {
		return "", nil
	}
	name := fmt.Sprintf("%s-%.7s", m.fullName(), control.Hash(files))
	// TiProxy reloads its file, so the real operator never restarts it for one.
	if inPlace := m.settings().ConfigUpdateStrategy != "RollingUpdate" || m.name == tiproxy; inPlace && m.set != nil {
		for _, volume := range m.set.Spec.Template.Spec.Volumes {
			if volume.Name == configVolume {
				name = volume.ConfigMap.Name
			}
		}
	}
	return name, apply(ctx, m.env.Client.CoreV1().ConfigMaps(m.Namespace), m.env.ConfigMaps, &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metadata(m.tidbCluster, name, m.selector(m.name)),
		Data:       files,
	})
}

func (c cluster) syncDiscovery(ctx context.Context) error {
	const name = "discovery"
	meta := metadata(c.tidbCluster, c.Name+"-"+name, c.selector(name))
	settings := c.Spec.Discovery.over(c.Spec.podSettings)
	settings.ServiceAccount = ""
	var secrets []string
	if c.Spec.TLSCluster.Enabled {
		secrets = []string{c.Name + "-pd-cluster-secret"}
	}
	return errors.Join(
		c.applyService(ctx, newService(meta, 10261, serviceSpec{})),
		apply(ctx, c.env.Client.AppsV1().Deployments(c.Namespace), c.env.Deployments, &appsv1.Deployment{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
			ObjectMeta: meta,
			Spec: appsv1.DeploymentSpec{
				Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
				Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
				Template: settings.template(meta.Labels, secrets, container(name, "pingcap/tidb-operator", c.Spec.Discovery.ResourceRequirements)),
			},
		}),
	)
}

func newStatefulSet(meta metav1.ObjectMeta, replicas int32, template corev1.PodTemplateSpec, claims []corev1.PersistentVolumeClaim) *appsv1.StatefulSet {
	meta.Annotations = map[string]string{annotationDigest: control.Hash(template)}
	return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Replicas:             &replicas,
		ServiceName:          meta.Name,
		Selector:             &metav1.LabelSelector{MatchLabels: meta.Labels},
		PodManagementPolicy:  appsv1.ParallelPodManagement,
		Template:             template,
		VolumeClaimTemplates: claims,
	}}
}

func templateChanged(set, want *appsv1.StatefulSet) bool {
	return set.Annotations[annotationDigest] != want.Annotations[annotationDigest]
}

func setTemplate(set, want *appsv1.StatefulSet) {
	set.Annotations, set.Spec.Template = control.Merge(set.Annotations, want.Annotations), want.Spec.Template
}

func (o *Operator) createSet(ctx context.Context, set *appsv1.StatefulSet) error {
	return control.IgnoreExists(o.env.Client.AppsV1().StatefulSets(set.Namespace).Create(ctx, set, metav1.CreateOptions{}))
}

func (o *Operator) updateSet(ctx context.Context, set *appsv1.StatefulSet, change func(*appsv1.StatefulSet)) error {
	set = set.DeepCopy()
	change(set)
	_, err := o.env.Client.AppsV1().StatefulSets(set.Namespace).Update(ctx, set, metav1.UpdateOptions{})
	return err
}
