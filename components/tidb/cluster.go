package tidb

import (
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/publish"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/tidb/takeover"
	"github.com/shoal-iac/shoal/internal/tidb/tidbdisks"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

// TidbClusterArgs configures a TidbCluster.
type TidbClusterArgs struct {
	// Operator is the TiDB Operator of the Kubernetes cluster to run on.
	Operator *Operator
	// Name is the database's name in Kubernetes, unless Spec has Adopt.
	Name string
	// Spec describes the database. It must not ask for cloud resources, so pass the result of
	// [tidbspec.Cluster.Portable]. The fields below supply those resources.
	Spec tidbspec.Cluster
	// Placements says where each component runs. It needs an entry for every component in Spec. In an adopted
	// database, a component that was found stays where it is unless its entry selects nodes.
	Placements map[tidbspec.Role]tidbspec.Placement
	// LoadBalancer says how clients reach the database.
	LoadBalancer LoadBalancer
	// Store is where backups are kept. It is required if Spec has Backup or Restore.
	Store *ObjectStore
	// Disks is a cloud's plan to modify and tag the volumes that exist. Only its Provision can set it, so pass it on
	// as it is. It may be nil.
	Disks *tidbdisks.Plan
	// RootPassword is the password that root has in an adopted database, which Shoal never changes. It is required
	// if Spec has Adopt, and always stored as a secret.
	RootPassword pulumi.StringInput
	// RemoteWriteSecrets has the password or token of each entry in the spec's Monitoring.RemoteWriteAuth, by its name.
	// They are always stored as secrets.
	RemoteWriteSecrets pulumi.StringMap
	// Site is the value of the alerts' label site. Default: the Operator's name.
	Site string
	// SinkCredentials has the login for each name that a changefeed's Credentials gives, as NAME:PASSWORD. They are
	// always treated as secrets.
	SinkCredentials map[string]pulumi.StringInput
	// SinkAnnotations are put on TiCDC's service account, ticdc-sinks, to give it access to the folders that
	// [tidbspec.Cluster.SinkFolders] lists.
	SinkAnnotations pulumi.StringMap
	// Protect sets Pulumi's protect flag on the cluster and its credentials.
	Protect bool
	// AllowEmptyStart lets the database start again on new volumes if its own are gone, for example because its
	// namespace was deleted. It also lets Pulumi replace the TidbCluster. Set it for one update only.
	AllowEmptyStart bool
	// EraseAdoptedVolumes makes a destroy erase the volumes of an adopted database. Without it, they are kept.
	EraseAdoptedVolumes bool
}

// LoadBalancer says how the platform makes internal load balancers.
type LoadBalancer struct {
	// Annotations are put on each load balancer's Service. They must tell the platform to keep the load balancer
	// private.
	Annotations pulumi.StringMap
	// DefaultRange is the range that may connect when the spec has no AllowedCIDRs.
	DefaultRange pulumi.StringInput
	// NoNodePorts keeps a new load balancer off the nodes' ports, which admit everyone. Set it if the load balancers
	// do not need them.
	NoNodePorts bool
	// None says that the platform has no load balancers. Clients can then connect only from inside the cluster.
	None bool
	// Publisher is needed if the spec has a PrivateEndpoint.
	Publisher Publisher
}

// ObjectStore is a folder in S3, in an S3-compatible store, or in Cloud Storage.
type ObjectStore struct {
	// Region is the bucket's region in S3. GoogleProject is its project in Cloud Storage. Set exactly one of them.
	Region, GoogleProject string
	// Bucket is the name of the bucket that backups go to.
	Bucket pulumi.StringInput
	// Prefix is the folder in the bucket.
	Prefix string
	// RetentionDays, if set, has old backups pruned at this age, unless the spec's Backup.Prune is false. A
	// BackupStore sets it for a bucket that it made.
	RetentionDays int
	// Annotations are put on the database's service accounts, to give them access to the bucket.
	Annotations pulumi.StringMap
	// Endpoint is the URL of an S3-compatible store. Such a store uses AccessKey and SecretKey instead of Annotations.
	Endpoint string
	// AccessKey and SecretKey are the credentials for Endpoint. Shoal always stores them as secrets.
	AccessKey, SecretKey pulumi.StringInput
	// Source is what a Restore with From reads. Get it from [FindRestoreSource].
	Source *RestoreSource
}

// Address is where backups go, such as s3://bucket/prefix.
func (s ObjectStore) Address() pulumi.StringOutput {
	return pulumi.Sprintf("%s%s/%s", s.scheme(), s.Bucket, s.Prefix)
}

func (s ObjectStore) scheme() string {
	if s.GoogleProject != "" {
		return "gs://"
	}
	return "s3://"
}

// Object is a Kubernetes object. It is a Pulumi resource, with the outputs Metadata, Spec and Status.
type Object = kubeobject.Resource

// TidbCluster is one database, in a namespace of its own. If you remove it from a program, the namespace and its
// volumes are kept. If you destroy the stack, they are deleted, unless the spec has KeepVolumes.
type TidbCluster struct {
	pulumi.ResourceState

	// Host is the load balancer's address. Without a load balancer, it equals InternalHost. The output resolves once
	// the database is ready.
	Host pulumi.StringOutput
	// Port is where clients connect.
	Port int
	// InternalHost is the host name for clients in the same Kubernetes cluster.
	InternalHost string
	// Namespace is the database's namespace. The output resolves as soon as Kubernetes has accepted the spec, before
	// the database is ready.
	Namespace pulumi.StringOutput
	// RootPassword and GrafanaPassword are secret outputs.
	RootPassword, GrafanaPassword pulumi.StringOutput
	// Users has the login of each user in the spec's SQL.
	Users map[string]Login
	// CACertificate is the certificate that clients verify the server with, when TLS is on.
	CACertificate pulumi.StringOutput
	// GrafanaURL and DashboardURL are the addresses of Grafana and the TiDB dashboard. Each is empty if that feature
	// is off.
	GrafanaURL, DashboardURL pulumi.StringOutput
	// PrivateEndpoint is what consumers point their endpoints at: the name of an endpoint service in AWS, or the URL
	// of a service attachment in Google Cloud. It is empty if the spec has no PrivateEndpoint.
	PrivateEndpoint pulumi.StringOutput
	// Cluster is the operator's TidbCluster object. It exists before the database is ready.
	Cluster *Object
	// Service is the Service that Host leads to. It is nil for an adopted database, which keeps the operator's.
	Service *Object
	// Objects holds every Kubernetes object of the database. A key is the resource's name without the component's,
	// such as "namespace", "cluster", "monitor" or "backups".
	Objects map[string]*Object

	run  *step.Run
	name string
	args TidbClusterArgs
	doc  tidbobject.Database
	// home is the namespace, which everything else waits for.
	home pulumi.Resource
	// storeAccess is the accounts and rights that backup jobs run with.
	storeAccess []pulumi.Resource
	// secrets stores the credentials.
	secrets *pulumi.Stash
	// lastAccess stores the kubeconfig for objects in custody.
	lastAccess *pulumi.Stash
	// publication is zero without a private endpoint.
	publication publish.Publication

	// adoption and adopter are nil for a database that Shoal made.
	adoption *takeover.Plan
	adopter  pulumi.ProviderResource

	past   tidbstate.Past
	edit   tidblive.Edit
	checks checks
	// warned has the warnings that the checks have shown.
	warned       sync.Map
	releasedUIDs []string
}

// NewTidbCluster makes a database, and waits until it runs as specified. Make it depend on the resources that
// provide its nodes, volumes and load balancers.
func NewTidbCluster(ctx *pulumi.Context, name string, args TidbClusterArgs, opts ...pulumi.ResourceOption) (*TidbCluster, error) {
	doc := tidbobject.Database{Name: tidbobject.RefOf(args.Name, args.Spec).Name, Cluster: args.Spec.Defaulted(), Placements: args.Placements}
	doc.KeepVolumes = doc.KeepVolumes || doc.Adopt != nil && !args.EraseAdoptedVolumes
	if args.Store != nil {
		doc.GoogleProject, doc.Endpoint = args.Store.GoogleProject, args.Store.Endpoint
	}
	c := &TidbCluster{Port: tidbobject.SQLPort, InternalHost: doc.ServiceHost("sql"), Objects: map[string]*Object{}, name: name, args: args, doc: doc}
	c.PrivateEndpoint = pulumi.String("").ToStringOutput()
	if err := c.planAdoption(ctx); err != nil {
		return nil, err
	}
	problems := c.validate()
	err := c.tolerateDeployed(ctx, problems)
	if err != nil {
		return nil, err
	}
	var guard *edits.Guard[storedSpec]
	if problems.Err() == nil && !c.unadopted() {
		if guard, err = c.review(ctx); err != nil {
			return nil, err
		}
	}
	if operator := args.Operator; operator != nil {
		opts = append(opts, pulumi.Providers(operator.provider), step.After(operator.release))
		if operator.certManager != nil && (doc.TLS.Internal || doc.TLS.Clients) {
			opts = append(opts, step.After(operator.certManager))
		}
	}
	if c.run, err = step.Component(ctx, clusterToken, name, c, problems, opts...); err != nil {
		return nil, err
	}
	c.doc.Identity = c.identity()
	if err := c.build(guard); err != nil {
		return nil, err
	}
	return c, step.Finish(ctx, c, pulumi.Map{"host": c.Host, "namespace": c.Namespace})
}
