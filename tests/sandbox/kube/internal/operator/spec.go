package operator

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// The components of a TidbCluster.
const (
	pd      = "pd"
	tiproxy = "tiproxy"
	tiflash = "tiflash"
	tikv    = "tikv"
	tidb    = "tidb"
	ticdc   = "ticdc"
)

// upgradeOrder is the order in which components take a new pod template.
var upgradeOrder = []string{pd, tiproxy, tiflash, tikv, tidb, ticdc}

type tidbCluster = control.Object[clusterSpec, clusterStatus]

// podSettings can be given for a whole cluster and again for a component.
type podSettings struct {
	Version                   string                            `json:"version"`
	Labels                    map[string]string                 `json:"labels"`
	Annotations               map[string]string                 `json:"annotations"`
	NodeSelector              map[string]string                 `json:"nodeSelector"`
	Tolerations               []corev1.Toleration               `json:"tolerations"`
	Affinity                  *corev1.Affinity                  `json:"affinity"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
	PodSecurityContext        *corev1.PodSecurityContext        `json:"podSecurityContext"`
	ImagePullSecrets          []corev1.LocalObjectReference     `json:"imagePullSecrets"`
	PriorityClassName         string                            `json:"priorityClassName"`
	SchedulerName             string                            `json:"schedulerName"`
	ServiceAccount            string                            `json:"serviceAccount"`
	ConfigUpdateStrategy      string                            `json:"configUpdateStrategy"`
}

type clusterSpec struct {
	podSettings

	Paused          bool                                 `json:"paused"`
	PVReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"pvReclaimPolicy"`
	TLSCluster      toggle                               `json:"tlsCluster"`
	// These two matter only in that a change restarts every pod.
	StartScriptVersion string `json:"startScriptVersion"`
	Timezone           string `json:"timezone"`

	Discovery componentSpec  `json:"discovery"`
	PD        *componentSpec `json:"pd"`
	TiProxy   *componentSpec `json:"tiproxy"`
	TiFlash   *componentSpec `json:"tiflash"`
	TiKV      *componentSpec `json:"tikv"`
	TiDB      *componentSpec `json:"tidb"`
	TiCDC     *componentSpec `json:"ticdc"`
}

func (s clusterSpec) component(name string) *componentSpec {
	return map[string]*componentSpec{pd: s.PD, tiproxy: s.TiProxy, tiflash: s.TiFlash, tikv: s.TiKV, tidb: s.TiDB, ticdc: s.TiCDC}[name]
}

type toggle struct {
	Enabled bool `json:"enabled"`
}

// componentSpec has the fields of every component. The CRD knows which of them each one takes.
type componentSpec struct {
	podSettings
	corev1.ResourceRequirements

	Replicas         int32           `json:"replicas"`
	BaseImage        string          `json:"baseImage"`
	Config           json.RawMessage `json:"config,omitempty"`
	Env              []corev1.EnvVar `json:"env"`
	ReadinessProbe   *probe          `json:"readinessProbe"`
	Service          *serviceSpec    `json:"service"`
	StorageClassName *string         `json:"storageClassName"`
	StorageClaims    []storageClaim  `json:"storageClaims"`
	StorageVolumes   []storageVolume `json:"storageVolumes"`

	MountClusterClientSecret bool   `json:"mountClusterClientSecret"`
	TLSClient                toggle `json:"tlsClient"`
	TLSClientSecretName      string `json:"tlsClientSecretName"`
	CertLayout               string `json:"certLayout"`
	Initializer              struct {
		CreatePassword bool `json:"createPassword"`
	} `json:"initializer"`
}

type probe struct {
	InitialDelaySeconds int32 `json:"initialDelaySeconds"`
	PeriodSeconds       int32 `json:"periodSeconds"`
}

type storageClaim struct {
	Resources        corev1.VolumeResourceRequirements `json:"resources"`
	StorageClassName *string                           `json:"storageClassName"`
}

type storageVolume struct {
	Name             string            `json:"name"`
	StorageSize      resource.Quantity `json:"storageSize"`
	StorageClassName *string           `json:"storageClassName"`
}

type serviceSpec struct {
	Type                     corev1.ServiceType                  `json:"type"`
	Annotations              map[string]string                   `json:"annotations"`
	Labels                   map[string]string                   `json:"labels"`
	Port                     int32                               `json:"port"`
	LoadBalancerClass        *string                             `json:"loadBalancerClass"`
	LoadBalancerSourceRanges []string                            `json:"loadBalancerSourceRanges"`
	ExternalTrafficPolicy    corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy"`
}
