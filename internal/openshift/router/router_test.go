package router_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shoal-iac/shoal/internal/openshift/router"
)

const single, several = "SingleReplica", "HighlyAvailable"

func hosts() router.Hosts {
	return router.Hosts{
		ControlPlane: labels.Set{"kubernetes.io/os": "linux", router.MasterLabel: "", router.WorkerLabel: "", "kubernetes.io/hostname": "sno"},
		Workers:      map[string]labels.Set{"a": {"kubernetes.io/os": "linux", router.WorkerLabel: "", "kubernetes.io/hostname": "a", "tier": "edge"}},
	}
}

func matching(text string) *metav1.LabelSelector {
	selector, err := metav1.ParseToLabelSelector(text)
	if err != nil {
		panic(err)
	}
	return selector
}

// outcome is the action, or what a refusal asks the user to change.
func outcome(setup router.Setup, on router.Hosts, balanced bool) string {
	action, err := setup.Decide(on, balanced)
	if err == nil {
		return string(action)
	}
	for _, subject := range []string{"matchLabels", "replicas", "toleration", "lacks the label"} {
		if strings.Contains(err.Error(), subject) && strings.Contains(err.Error(), "ingressLoadBalancer: true") {
			return subject
		}
	}
	return err.Error()
}

func TestEveryPlatformTopologyPlacementAndSelector(t *testing.T) {
	columns := []struct{ topology, placement string }{
		{single, "ControlPlane"}, {single, "Workers"}, {single, ""}, {several, "ControlPlane"}, {several, "Workers"}, {several, ""},
	}
	const left, refused = "leave leave leave leave leave leave", "matchLabels matchLabels matchLabels matchLabels matchLabels matchLabels"
	rows := []struct {
		selector *metav1.LabelSelector
		// onHost is the outcome in each column, on a platform with no load balancer of its own.
		onHost string
	}{
		{nil, "leave pin pin leave replicas replicas"},
		{matching(router.MasterLabel + "="), left},
		{matching("kubernetes.io/hostname=sno"), left},
		{matching(router.MasterLabel), left},
		{matching("tier=infra"), left},
		{matching(router.WorkerLabel + "="), refused},
		{matching("kubernetes.io/os=linux"), refused},
		{matching("tier=edge"), refused},
		{matching("kubernetes.io/hostname notin (b)"), refused},
		{&metav1.LabelSelector{}, refused},
	}
	for platform, cloud := range map[string]bool{"None": false, "External": false, "BareMetal": false, "VSphere": false, "": false, "AWS": true, "Azure": true, "GCP": true} {
		for _, row := range rows {
			for i, column := range columns {
				setup := router.Setup{
					Platform: platform, ControlPlaneTopology: single, InfrastructureTopology: column.topology,
					DefaultPlacement: column.placement, Selector: row.selector,
				}
				want, what := strings.Fields(row.onHost)[i], fmt.Sprintf("%s %v %v", platform, column, row.selector)
				if cloud {
					want = "leave"
				}
				assert.Equal(t, want, outcome(setup, hosts(), false), what)
				assert.Equal(t, "leave", outcome(setup, hosts(), true), "%s behind a load balancer", what)
				assert.Equal(t, "leave", outcome(setup, router.Hosts{}, false), "%s with no workers", what)
			}
		}
	}
}

func TestTheControllersOwnSettingsOverruleTheDefaults(t *testing.T) {
	for want, setups := range map[string][]router.Setup{
		"pin": {
			{Platform: "AWS", Publishing: "HostNetwork", Replicas: new(1)},
			{Publishing: "NodePortService", Replicas: new(1)},
			{InfrastructureTopology: several, Replicas: new(1)},
			{Marked: true, Replicas: new(1)},
		},
		"leave":    {{Platform: "None", Publishing: "LoadBalancerService"}, {Publishing: "Private"}},
		"replicas": {{InfrastructureTopology: single, Replicas: new(2)}},
	} {
		for _, setup := range setups {
			assert.Equal(t, want, outcome(setup, hosts(), false), "%+v", setup)
		}
	}
}

func TestNoPinWhereTheRouterCouldNotRun(t *testing.T) {
	setup, tainted, unlabelled := router.Setup{InfrastructureTopology: single}, hosts(), hosts()
	tainted.Repels = true
	delete(unlabelled.ControlPlane, router.MasterLabel)
	assert.Equal(t, "toleration", outcome(setup, tainted, false))
	assert.Equal(t, "lacks the label", outcome(setup, unlabelled, false))
	setup.Tolerates = true
	assert.Equal(t, "pin", outcome(setup, tainted, false))
}

func TestALoadBalancerLiftsOnlyShoalsOwnPin(t *testing.T) {
	pin := matching("kubernetes.io/os=linux," + router.MasterLabel + "=")
	assert.Equal(t, "unpin", outcome(router.Setup{Selector: pin, Marked: true}, hosts(), true))
	assert.Equal(t, "leave", outcome(router.Setup{Selector: pin, Marked: true}, hosts(), false))
	assert.Equal(t, "leave", outcome(router.Setup{Selector: pin}, hosts(), true), "the user wrote it")
	assert.Equal(t, "leave", outcome(router.Setup{Selector: matching("tier=infra"), Marked: true}, hosts(), true), "the user edited it")
}
