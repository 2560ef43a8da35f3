// Package tidbspec holds the plain types, defaults, rules and impact rows of a TiDB cluster.
// It imports no SDK.
package tidbspec

import (
	"github.com/shoal-iac/shoal/components/nodespec"
)

// Cluster is one database. A Version alone gives 3 PD, 3 TiKV and 2 TiDB.
type Cluster struct {
	Version string `json:"version,omitempty"`
	// ImageRegistry is put before the name of every image.
	ImageRegistry string `json:"imageRegistry,omitempty"`
	// AllowedCIDRs can reach the load balancers. It defaults to the site's network.
	AllowedCIDRs []string `json:"allowedCidrs,omitempty"`
	// ReadyTimeout bounds the wait for an edit to take effect.
	ReadyTimeout string `json:"readyTimeout,omitempty"`

	PD      Component  `json:"pd,omitzero"`
	TiKV    Component  `json:"tikv,omitzero"`
	TiDB    Component  `json:"tidb,omitzero"`
	TiFlash *Component `json:"tiflash,omitempty"`
	TiCDC   *Component `json:"ticdc,omitempty"`
	TiProxy *Proxy     `json:"tiproxy,omitempty"`

	Monitoring *Monitoring `json:"monitoring,omitempty"`
	Backup     *Backup     `json:"backup,omitempty"`
	Restore    *Restore    `json:"restore,omitempty"`
	TLS        TLS         `json:"tls,omitzero"`
	DNS        *DNS        `json:"dns,omitempty"`
	// Patch is merged into the generated TidbCluster object.
	Patch map[string]any `json:"patch,omitempty"`
}

// Workload says where pods run, and with what. It has Nodes or Pool, not both.
type Workload struct {
	// Nodes are dedicated and tainted, one for each replica.
	Nodes *nodespec.Machine `json:"nodes,omitempty"`
	// Pool names one of the site's pools to share.
	Pool      string    `json:"pool,omitempty"`
	Resources Resources `json:"resources,omitzero"`
	Storage   Storage   `json:"storage,omitzero"`
}

// Component is PD, TiKV, TiDB, TiFlash or TiCDC.
type Component struct {
	Replicas *int `json:"replicas,omitempty"`
	Workload
	// Config is the component's own configuration file.
	Config map[string]any `json:"config,omitempty"`
}

// Proxy is TiProxy, which has releases of its own.
type Proxy struct {
	Component
	Version string `json:"version,omitempty"`
}

// Resources is both the request and the limit of each pod.
type Resources struct {
	CPU    nodespec.Quantity `json:"cpu,omitempty"`
	Memory nodespec.Quantity `json:"memory,omitempty"`
}

// Storage is each pod's volume.
type Storage struct {
	Size nodespec.Quantity `json:"size,omitempty"`
	IOPS int               `json:"iops,omitempty"`
	// Throughput is in MiB/s.
	Throughput    int    `json:"throughput,omitempty"`
	EncryptionKey string `json:"encryptionKey,omitempty"`
	// Class names an existing storage class, in place of a new one.
	Class string `json:"class,omitempty"`
	// Local puts TiKV on its nodes' own disks, which are lost with the node.
	Local bool `json:"local,omitempty"`
}

// Monitoring is Prometheus and Grafana, and optionally the TiDB dashboard beside them.
type Monitoring struct {
	Workload
	RetentionDays int  `json:"retentionDays,omitempty"`
	Dashboard     bool `json:"dashboard,omitempty"`
	// Expose puts Grafana and the dashboard behind internal load balancers.
	Expose bool `json:"expose,omitempty"`
	// Alertmanager is the host:port that alerts are sent to.
	Alertmanager string   `json:"alertmanager,omitempty"`
	RemoteWrite  []string `json:"remoteWrite,omitempty"`
}

// Backup is scheduled snapshots.
type Backup struct {
	// Schedule is a cron expression, in UTC.
	Schedule      string `json:"schedule,omitempty"`
	RetentionDays int    `json:"retentionDays,omitempty"`
	// Log also streams changes, for restoring to a point in time.
	Log bool `json:"log,omitempty"`
	// Bucket names an existing bucket, in place of a new one.
	Bucket string `json:"bucket,omitempty"`
}

// Restore fills a new cluster from a backup.
type Restore struct {
	// Snapshot is the s3:// or gs:// address of one snapshot.
	Snapshot string `json:"snapshot,omitempty"`
	// Log is the s3:// or gs:// address of a log backup, replayed on the snapshot up to Time.
	Log  string `json:"log,omitempty"`
	Time string `json:"time,omitempty"`
	// Region is that of a bucket in S3, and defaults to the site's.
	Region string `json:"region,omitempty"`
}

// TLS says which connections are encrypted.
type TLS struct {
	Internal bool `json:"internal,omitempty"`
	Clients  bool `json:"clients,omitempty"`
	// ExtraNames are further host names or addresses on the certificate that clients see.
	ExtraNames []string `json:"extraNames,omitempty"`
}

// DNS is a stable name for the load balancer.
type DNS struct {
	Name   string `json:"name,omitempty"`
	ZoneID string `json:"zoneId,omitempty"`
}

// Operator is the settings of a site's TiDB Operator.
type Operator struct {
	Version       string `json:"version,omitempty"`
	ImageRegistry string `json:"imageRegistry,omitempty"`
	// CertManagerVersion is installed where a database uses TLS.
	CertManagerVersion string `json:"certManagerVersion,omitempty"`
}
