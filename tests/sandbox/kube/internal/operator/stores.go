package operator

import (
	"fmt"
	"hash/crc32"
	"time"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// The states of a store.
const (
	stateUp        = "Up"
	stateDown      = "Down"
	stateOffline   = "Offline"
	stateTombstone = "Tombstone"
)

const (
	annotationEvictLeader = "tidb.pingcap.com/evict-leader"
	// offlineTime is how long a store takes to hand over its data.
	offlineTime = time.Second
)

type store struct {
	ID          string `json:"id"`
	PodName     string `json:"podName"`
	IP          string `json:"ip"`
	State       string `json:"state"`
	LeaderCount int    `json:"leaderCount"`

	// emptyAt is set once the store has been told to leave.
	emptyAt time.Time
}

// diskID names the data under a pod. It follows the volume, so a pod with a new disk is a new store.
func (m component) diskID(ordinal int32) string {
	claims := m.claims(ordinal)
	if len(claims) == 0 {
		return ""
	}
	volume := m.env.Volumes.Get("", claims[0].Spec.VolumeName)
	if volume == nil {
		return ""
	}
	return fmt.Sprint(crc32.ChecksumIEEE([]byte(volume.UID)))
}

func (m component) storeAt(ordinal int32) *store {
	return m.db.stores[m.name][m.diskID(ordinal)]
}

// syncStores does what the stores' heartbeats do for PD.
func (m component) syncStores() {
	stores, hasStores := m.db.stores[m.name]
	if !hasStores {
		return
	}
	for _, s := range stores {
		s.State, s.LeaderCount = stateDown, 0
	}
	for ordinal := range m.replicas() {
		pod, id := m.pod(ordinal), m.diskID(ordinal)
		if !control.PodReady(pod) || id == "" {
			continue
		}
		if stores[id] == nil {
			stores[id] = &store{ID: id, PodName: pod.Name, IP: fmt.Sprintf("%s.%s-peer.%s.svc", pod.Name, m.fullName(), m.Namespace)}
		}
		if _, asked := pod.Annotations[annotationEvictLeader]; asked {
			m.evictLeaders(pod, whileAnnotated)
		} else {
			m.ledger.returnLeaders(pod)
		}
		stores[id].State, stores[id].LeaderCount = stateUp, m.ledger.leaders(pod)
	}
	for _, s := range stores {
		switch {
		case control.Passed(s.emptyAt):
			s.State, s.LeaderCount = stateTombstone, 0
		case !s.emptyAt.IsZero():
			s.State = stateOffline
		case m.name == tikv && m.db.wasReady:
			m.ledger.setServing(m.tidbCluster, s.PodName, true)
		}
	}
}

// retireStore takes the store of a pod offline, and reports whether the pod can go.
func (m component) retireStore(ordinal int32) bool {
	s := m.storeAt(ordinal)
	if s == nil {
		return true
	}
	if s.emptyAt.IsZero() {
		s.State, s.emptyAt = stateOffline, m.env.Deadline(offlineTime)
		m.ledger.setServing(m.tidbCluster, s.PodName, false)
	}
	if pod := m.pod(ordinal); pod != nil {
		m.evictLeaders(pod, forGood)
	}
	return s.State == stateTombstone
}
