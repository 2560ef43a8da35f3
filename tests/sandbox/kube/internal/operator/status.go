package operator

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

type clusterStatus struct {
	ClusterID  string             `json:"clusterID,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	PD      *componentStatus `json:"pd,omitempty"`
	TiProxy *componentStatus `json:"tiproxy,omitempty"`
	TiFlash *componentStatus `json:"tiflash,omitempty"`
	TiKV    *componentStatus `json:"tikv,omitempty"`
	TiDB    *componentStatus `json:"tidb,omitempty"`
	TiCDC   *componentStatus `json:"ticdc,omitempty"`
}

type componentStatus struct {
	Phase               string                    `json:"phase,omitempty"`
	Synced              bool                      `json:"synced,omitempty"`
	Image               string                    `json:"image,omitempty"`
	StatefulSet         *appsv1.StatefulSetStatus `json:"statefulSet,omitempty"`
	Leader              *member                   `json:"leader,omitempty"`
	Members             map[string]member         `json:"members,omitempty"`
	Captures            map[string]capture        `json:"captures,omitempty"`
	Stores              map[string]store          `json:"stores,omitempty"`
	TombstoneStores     map[string]store          `json:"tombstoneStores,omitempty"`
	PasswordInitialized bool                      `json:"passwordInitialized,omitempty"`
}

type member struct {
	Name      string `json:"name"`
	Health    bool   `json:"health"`
	ID        string `json:"id,omitempty"`
	ClientURL string `json:"clientURL,omitempty"`
	Node      string `json:"node,omitempty"`
}

type capture struct {
	PodName string `json:"podName"`
	Ready   bool   `json:"ready,omitempty"`
}

// status has only the fields that the CRD has for this component. As with the real operator, a
// component that awaits its turn to upgrade is in phase Normal.
func (m component) status(upgrading bool) *componentStatus {
	if m.set == nil {
		return nil
	}
	s := &componentStatus{
		Phase: "Normal", Synced: m.name != tidb, StatefulSet: &m.set.Status,
		Members: map[string]member{}, Captures: map[string]capture{}, Stores: map[string]store{}, TombstoneStores: map[string]store{},
	}
	if m.scaling() {
		s.Phase = "Scale"
	} else if upgrading {
		s.Phase = "Upgrade"
	}
	if m.name != ticdc && m.name != tiproxy {
		s.Image = m.set.Spec.Template.Spec.Containers[0].Image
	}
	for id, known := range m.db.stores[m.name] {
		if known.State == stateTombstone {
			s.TombstoneStores[id] = *known
		} else {
			s.Stores[id] = *known
		}
	}
	for ordinal := range m.replicas() {
		m.addMember(s, ordinal)
	}
	return s
}

func (m component) addMember(s *componentStatus, ordinal int32) {
	pod := m.pod(ordinal)
	entry := member{Name: m.podName(ordinal), Health: control.PodReady(pod)}
	switch m.name {
	case pd:
		if entry.ID = m.diskID(ordinal); entry.ID == "" {
			return
		}
		entry.ClientURL = fmt.Sprintf("http://%s.%s-peer.%s.svc:%d", entry.Name, m.fullName(), m.Namespace, ports[pd])
		if s.Leader == nil && entry.Health {
			s.Leader = &entry
		}
	case tidb:
		if pod != nil {
			entry.Node = pod.Spec.NodeName
		}
	case ticdc:
		s.Captures[entry.Name] = capture{PodName: entry.Name, Ready: entry.Health}
		return
	case tikv, tiflash:
		return
	}
	s.Members[entry.Name] = entry
}

// healthy reports whether there are just as many members as wanted, and all are well.
func (s *componentStatus) healthy(wanted int32) bool {
	var health []bool
	for _, m := range s.Members {
		health = append(health, m.Health)
	}
	for _, c := range s.Captures {
		health = append(health, c.Ready)
	}
	for _, known := range s.Stores {
		health = append(health, known.State == stateUp)
	}
	return len(health) == int(wanted) && !slices.Contains(health, false)
}

func (c cluster) summarize(components map[string]*componentStatus) clusterStatus {
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse}
	if ready.Reason, ready.Message = c.obstacle(components); ready.Reason == "" {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, "Ready", "every component is up"
		c.db.wasReady = true
	}
	conditions := slices.Clone(c.Status.Conditions)
	meta.SetStatusCondition(&conditions, ready)
	if sql := components[tidb]; sql != nil {
		sql.PasswordInitialized = c.db.passwordInitialized
	}
	return clusterStatus{
		ClusterID: c.db.id, Conditions: conditions,
		PD: components[pd], TiProxy: components[tiproxy], TiFlash: components[tiflash],
		TiKV: components[tikv], TiDB: components[tidb], TiCDC: components[ticdc],
	}
}

// obstacle gives the first reason why the cluster is not ready, or nothing.
func (c cluster) obstacle(components map[string]*componentStatus) (reason, message string) {
	for _, name := range upgradeOrder {
		if s := components[name]; s != nil && s.StatefulSet.CurrentRevision != s.StatefulSet.UpdateRevision {
			return "StatefulSetNotUpToDate", name + " is being upgraded"
		}
	}
	for _, check := range []struct{ component, reason string }{
		{pd, "PDUnhealthy"}, {tikv, "TiKVStoreNotUp"}, {tidb, "TiDBUnhealthy"},
		{tiflash, "TiFlashStoreNotUp"}, {ticdc, "TiCDCCaptureNotReady"}, {tiproxy, "TiProxyUnhealthy"},
	} {
		spec, s := c.Spec.component(check.component), components[check.component]
		if spec != nil && (s == nil || !s.healthy(spec.Replicas)) {
			return check.reason, check.component + " does not have the healthy members that it should"
		}
	}
	return "", ""
}
