package vspherespec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

const sound = `vcenter: {server: vcenter.example.com, user: shoal@vsphere.local}, datacenter: Main, cluster: Compute, datastore: vsan,
	network: VM Network, template: Templates/kube-v1.34.3, endpoint: {vip: 192.0.2.10}, subnet: {cidr: 192.0.2.0/24, gateway: 192.0.2.1, nameservers: [192.0.2.53]}`

func site(t *testing.T, edits ...string) vspherespec.Site {
	t.Helper()
	var s vspherespec.Site
	for _, text := range append([]string{sound}, edits...) {
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+text+"}"), &s))
	}
	return s.Defaulted()
}

func TestSiteRules(t *testing.T) {
	for edit, want := range map[string]problem.Path{
		`vcenter: {server: "192.0.2.5:8443", user: 'corp\shoal'}`: "",
		"podCidr: 10.0.0.0/22, serviceCidr: 10.0.4.0/24":          "",

		`vcenter: {server: "vcenter.example.com:0"}`: "vcenter.server",
		"vcenter: {user: shoal}":                     "vcenter.user",
		"datastore: vsan*":                           "datastore",
		"folder: Workloads/../Other":                 "folder",
		"templateVersion: v1.34.4":                   "templateVersion",
		"podCidr: 10.0.0.0/23":                       "podCidr",
		"serviceCidr: 100.96.0.0/16":                 "serviceCidr",
		"podCidr: 192.0.0.0/16":                      "subnet.cidr",
		"subnet: {gateway: 198.51.100.1}":            "subnet.gateway",
		"endpoint: {vip: 192.0.2.1}":                 "endpoint.vip",
		"endpoint: {port: 2379}":                     "endpoint.port",
		"controlPlane: {diskSize: 20500Mi}":          "controlPlane.diskSize",
		"addons: {cloudProvider: 1.33.0}":            "addons.cloudProvider",

		"controlPlane: {size: 1, antiAffinity: true}":                    "controlPlane.antiAffinity",
		"controlPlane: {size: 1, addresses: [192.0.2.2, 192.0.2.254]}":   "",
		"controlPlane: {size: 1, addresses: [192.0.2.0, 192.0.2.254]}":   "controlPlane.addresses[0]",
		"controlPlane: {size: 1, addresses: [192.0.2.2, 192.0.2.255]}":   "controlPlane.addresses[1]",
		`addons: {csiManifest: "https://example.com/v3.7.3/driver.yml"}`: "addons.csiManifest",
	} {
		var problems problem.List
		site(t, edit).Validate("", "1.34", &problems)
		if want == "" {
			assert.NoError(t, problems.Err(), edit)
		} else {
			assert.True(t, problems.Has(want), "%s: %v", edit, problems.Err())
		}
	}
}

func TestTheVersionInATemplatesName(t *testing.T) {
	for template, want := range map[string]string{
		"flatcar-stable-4230.2.1-kube-v1.34.3": "v1.34.3", "photon-1.20.0-kube-1.34.10.ova": "v1.34.10",
		"ubuntu-21.10.3": "", "kube-v1.34": "", "build-1.34.3.7": "",
	} {
		assert.Equal(t, want, vspherespec.Kubernetes{}.Release(template), template)
	}
}

func TestCoresPerSocketAreTheLargestDivisorUpToEight(t *testing.T) {
	for cpus, want := range map[int]int{2: 2, 12: 6, 13: 1, 32: 8} {
		assert.Equal(t, want, vspherespec.DefaultedMachine(nodespec.Machine{Hardware: nodespec.Hardware{CPUs: cpus}}).CoresPerSocket, cpus)
	}
}

func TestDemandHasRoomForOneMoreOfTheLargestVM(t *testing.T) {
	var demand vspherespec.Demand
	demand.Add(3, nodespec.Hardware{Memory: "16Gi"})
	demand.Add(1, nodespec.Hardware{Memory: "32772Mi"})
	demand.Add(0, nodespec.Hardware{Memory: "1Ti"})
	assert.Equal(t, 113, demand.GiB())
	assert.False(t, demand.Exceeds(vspherespec.Limits{Memory: "114696Mi"}))
	assert.True(t, demand.Exceeds(vspherespec.Limits{Memory: "114695Mi"}))
}

func TestSiteEdits(t *testing.T) {
	const lone = "controlPlane: {size: 1, addresses: [a, b, c]}"
	for _, c := range []struct {
		given, edit string
		want        change.Impact
	}{
		{lone, "controlPlane: {addresses: [a, b, d]}", change.InPlace},
		{lone, "controlPlane: {addresses: [a, d, c]}", change.Rolling},
		{"controlPlane: {addresses: [a, b, c]}", "controlPlane: {addresses: [a, b, d]}", change.Rolling},
		{"controlPlane: {addresses: [a, b, c]}", "controlPlane: {addresses: []}", change.Rolling},
		{"", "templateVersion: v1.34.3", change.InPlace},
		{"template: kube, templateVersion: v1.34.3", "templateVersion: v1.34.4", change.Refused},
		{"", "endpoint: {vip: 192.0.2.11}", change.Refused},
		{"", "podCidr: 10.0.0.0/16", change.Refused},
	} {
		changes := vspherespec.SiteImpact().Compare("", site(t, c.given), site(t, c.given, c.edit))
		require.Len(t, changes, 1, c.edit)
		assert.Equal(t, c.want, changes[0].Impact, c.edit)
	}
}

func TestAKubeletGivesItselfOnlySomeOfKubernetesLabels(t *testing.T) {
	for key, allowed := range map[string]bool{
		"topology.kubernetes.io/zone": true, "node.kubernetes.io/role": true, "notkubernetes.io/role": true,
		"node-role.kubernetes.io/worker": false, "topology.kubernetes.io/rack": false, "k8s.io/role": false,
	} {
		pool := nodespec.Pool{Machine: vspherespec.DefaultedMachine(nodespec.Machine{}), Size: new(1), Labels: map[string]string{key: "a"}}
		var problems problem.List
		vspherespec.Pool{Pool: pool}.Validate("", site(t).Kubernetes, &problems)
		assert.Equal(t, allowed, problems.Err() == nil, "%s: %v", key, problems.Err())
	}
}
