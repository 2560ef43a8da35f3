package tests

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
	"github.com/shoal-iac/shoal/tests/sandbox/gcpfake"
	"github.com/shoal-iac/shoal/tests/sandbox/snofake"
)

// spare names the pool that the upgrade test removes, and the app that runs on it.
const spare = "spare"

// releasedSite reads back a site of any platform.
type releasedSite struct {
	cluster
	cloud
	key string
	// sparePath is where the file has the pool or the worker that can go.
	sparePath string
}

// cloud is what a site has outside its Kubernetes API.
type cloud interface {
	// machines has what identifies each machine, by the name of its node.
	machines() map[string]string
	hasVolume(handle string) bool
	// harm lists the pods that were on a machine when it went.
	harm() []string
	requireGone()
}

func (s *stack) releasedSites() []releasedSite {
	var all []releasedSite
	sites := s.loaded().Sites
	for _, key := range plain.Keys(sites) {
		one := releasedSite{key: key, sparePath: "sites." + key + ".nodePools." + spare}
		switch spec := sites[key]; {
		case spec.EKS != nil:
			site := s.eksSite(key, spec.EKS.Region)
			one.cluster, one.cloud = site.cluster, site
		case spec.GKE != nil:
			site := s.gkeSite(key)
			one.cluster, one.cloud = site.cluster, site
		case spec.VSphere != nil:
			site := s.vsphereSite(key)
			one.cluster, one.cloud = site.cluster, site
		case spec.SNO != nil:
			site, workers := s.snoSite(key), spec.SNO.Workers
			untainted := slices.DeleteFunc(plain.Keys(workers), func(name string) bool { return len(workers[name].Taints) > 0 })
			one.cluster, one.cloud, one.sparePath = cluster{site.Cluster.Cluster, s}, snoWorkers{site, s.vmPrefix(key)}, "sites."+key+".sno.workers."+untainted[0]
		default:
			s.t.Fatalf("the upgrade test cannot read the platform of %s", key)
		}
		s.owner.Cleanup(one.Stop)
		for name := range sites[key].TidbClusters {
			require.NotEmpty(s.t, one.databasePods(name, "tikv"))
			require.NotEmpty(s.t, one.claims(name))
		}
		// On OpenShift, the control plane and the existing hosts are no cloud's machines.
		if sites[key].SNO == nil {
			require.ElementsMatch(s.t, one.allNodes(), plain.Keys(one.machines()))
		} else {
			require.ElementsMatch(s.t, append(plain.Keys(sites[key].SNO.Workers), snofake.NodeName), one.allNodes())
			require.Equal(s.t, sites[key].SNO.HasVMs(), len(one.machines()) > 0)
		}
		all = append(all, one)
	}
	return all
}

// admitHosts boots the existing hosts of the OpenShift sites, and runs the update that lets them in.
func (s *stack) admitHosts() {
	booted := false
	for key, spec := range s.loaded().Sites {
		if spec.SNO == nil {
			continue
		}
		site, waiting := s.snoSite(key), 0
		for name, worker := range spec.SNO.Workers {
			if worker.Existing {
				address, _, _ := strings.Cut(worker.Address, "/")
				s.bootHost(key, name, address)
				booted, waiting = true, waiting+1
			}
		}
		eventually(s.t, func(check *assert.CollectT) {
			assert.Len(check, must(site.Client().CertificatesV1().CertificateSigningRequests().List(s.t.Context(), metav1.ListOptions{})).Items, len(site.approved())+waiting)
		})
	}
	if booted {
		s.up(s.exceptGKE()...)
	}
}

// exceptGKE keeps an update from the GKE sites. The first release would replace a cluster that has turned on L4 subsetting.
func (s *stack) exceptGKE() []optup.Option {
	var targets []string
	hasGKE := false
	for key, spec := range s.loaded().Sites {
		if spec.GKE != nil {
			hasGKE = true
		} else {
			targets = append(targets, "**::"+key, "**::"+key+"/**", "**::"+key+".**")
		}
	}
	if !hasGKE {
		return nil
	}
	return []optup.Option{optup.Target(targets)}
}

func (c cluster) allNodes() []string {
	var names []string
	for _, node := range must(c.Client().CoreV1().Nodes().List(c.stack.t.Context(), metav1.ListOptions{})).Items {
		names = append(names, node.Name)
	}
	return names
}

func (c cluster) spareNode() corev1.Node {
	nodes := must(c.Client().CoreV1().Nodes().List(c.stack.t.Context(), metav1.ListOptions{LabelSelector: "app=" + spare})).Items
	require.Len(c.stack.t, nodes, 1)
	return nodes[0]
}

// volumeHandles are the cloud's IDs of the cluster's volumes. Local disks have none.
func (c cluster) volumeHandles() []string {
	var handles []string
	for _, volume := range must(c.Client().CoreV1().PersistentVolumes().List(c.stack.t.Context(), metav1.ListOptions{})).Items {
		if volume.Spec.CSI != nil {
			handles = append(handles, volume.Spec.CSI.VolumeHandle)
		}
	}
	return handles
}

// watchEviction gives a function that waits for the pod to go, and reports whether the eviction API removed it.
func (c cluster) watchEviction(pod corev1.Pod) (evicted func() bool) {
	t := c.stack.t
	watcher := must(c.Client().CoreV1().Pods(pod.Namespace).Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + pod.Name}))
	t.Cleanup(watcher.Stop)
	var last atomic.Pointer[corev1.Pod]
	go func() {
		for event := range watcher.ResultChan() {
			if event.Type == watch.Deleted {
				last.Store(event.Object.(*corev1.Pod))
			}
		}
	}()
	return func() bool {
		eventually(t, func(check *assert.CollectT) { assert.NotNil(check, last.Load(), "%s is still there", pod.Name) })
		return slices.ContainsFunc(last.Load().Status.Conditions, func(one corev1.PodCondition) bool {
			return one.Type == corev1.DisruptionTarget && one.Reason == "EvictionByEvictionAPI"
		})
	}
}

func (e eksSite) machines() map[string]string {
	ids := map[string]string{}
	for _, instance := range e.instances() {
		ids[*instance.PrivateDnsName] = *instance.InstanceId
	}
	return ids
}

func (e eksSite) hasVolume(handle string) bool {
	all := must(e.ec2.DescribeVolumes(e.ctx(), &ec2.DescribeVolumesInput{Filters: filter("tag-key", "kubernetes.io/cluster/"+e.name)})).Volumes
	return slices.ContainsFunc(all, func(volume ec2types.Volume) bool { return *volume.VolumeId == handle })
}

func (e eksSite) harm() []string {
	var pods []string
	for _, event := range e.history().of(awsfake.NodeTerminated, "") {
		pods = append(pods, event.Pods...)
	}
	return pods
}

func (e eksSite) requireGone() {
	require.NotContains(e.stack.t, must(e.eks.ListClusters(e.ctx(), &eks.ListClustersInput{})).Clusters, e.name)
}

// has reports whether Google Cloud has something at a path.
func (g gkeSite) has(path string) bool {
	err := box.GCP().Call(g.stack.t.Context(), http.MethodGet, path, "", nil)
	if err != nil {
		require.ErrorContains(g.stack.t, err, "Not found")
	}
	return err == nil
}

func (g gkeSite) machines() map[string]string {
	links := map[string]string{}
	if !g.has(g.path()) {
		return links
	}
	for _, pool := range g.describe().NodePools {
		for _, link := range pool.InstanceGroupURLs {
			_, manager, _ := strings.Cut(link, "googleapis.com")
			for _, one := range fromGCP[struct{ ManagedInstances []struct{ Instance string } }](g.stack, http.MethodPost, manager, "listManagedInstances").ManagedInstances {
				links[path.Base(one.Instance)] = one.Instance
			}
		}
	}
	return links
}

func (g gkeSite) hasVolume(handle string) bool { return g.has("/compute/v1/" + handle) }

func (g gkeSite) harm() []string {
	var pods []string
	for _, event := range g.did(gcpfake.PodLost, 0) {
		pods = append(pods, event.Pod)
	}
	return pods
}

func (g gkeSite) requireGone() { require.False(g.stack.t, g.has(g.path())) }

// bootedVMs has each VM's UUID and all that happened to its power, so that a reboot shows too.
func (s *stack) bootedVMs(prefix string) map[string]string {
	all := map[string]string{}
	for _, vm := range vms(s.t, prefix) {
		all[vm.Name] = vm.Config.Uuid
		for _, event := range box.VCenter().Journal(vm.Name) {
			all[vm.Name] += fmt.Sprint(" ", event.Action)
		}
	}
	return all
}

func (v vsphereSite) machines() map[string]string { return v.stack.bootedVMs(v.prefix) }

func (v vsphereSite) hasVolume(handle string) bool { return v.guests.Volumes()[handle] > 0 }

func (v vsphereSite) harm() []string { return v.guests.Harm() }

func (v vsphereSite) requireGone() { requireGoneFromVCenter(v.stack.t, v.prefix) }

// snoWorkers are those of an OpenShift site. prefix begins the names of their VMs.
type snoWorkers struct {
	snoSite
	prefix string
}

func (w snoWorkers) machines() map[string]string {
	byNode := map[string]string{}
	for name, id := range w.stack.bootedVMs(w.prefix) {
		byNode[name[len(w.prefix):strings.LastIndex(name, "-")]] = name + " " + id
	}
	return byNode
}

// hasVolume is false, as Shoal makes no volume on OpenShift.
func (snoWorkers) hasVolume(string) bool { return false }

func (w snoWorkers) harm() []string { return w.Harm() }

// requireGone requires that the cluster itself stays.
func (w snoWorkers) requireGone() {
	require.Equal(w.stack.t, []string{snofake.NodeName}, w.nodeNames())
}
