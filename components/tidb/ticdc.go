package tidb

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/feedrules"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// grantSinkAccess declares the service account with which TiCDC writes to buckets, if it needs one.
func (c *TidbCluster) grantSinkAccess() ([]pulumi.Resource, error) {
	if len(c.doc.SinkFolders()) == 0 {
		return nil, nil
	}
	account := c.doc.ServiceAccount(c.doc.Ref().SinkAccount())
	return c.declareAll(map[string]kubeobject.Args{"sink-account": {Object: account, Annotations: c.args.SinkAnnotations}})
}

func (c *TidbCluster) validateTiCDC(problems *problem.List) {
	if c.unadopted() {
		return
	}
	if ticdc := c.doc.TiCDC; ticdc != nil && ticdc.SortVolume != nil && c.doc.SortVolume() == nil && tidbobject.SortVolumeOf(c.doc.Cluster, nil) != nil {
		problems.Add("ticdc.sortVolume.class", "is missing; name a class, or give the placement of %s a SortClass", tidbspec.TiCDC)
	}
	var found any
	if origin := c.doc.Origin; origin != nil {
		if found = plain.At(origin.Cluster, "spec", "ticdc", "serviceAccount"); found == nil {
			found = plain.At(origin.Cluster, "spec", "serviceAccount")
		}
		if len(c.doc.Changefeeds) > 0 && c.doc.TiCDC == nil {
			problems.Add("changefeeds", "need a TiCDC, and the adopted database has none; add ticdc")
		}
	}
	for _, name := range plain.Keys(c.doc.Changefeeds) {
		at, feed := problem.Path("changefeeds").Key(name), c.doc.Changefeeds[name]
		switch {
		case feed.Credentials != "" && c.args.SinkCredentials[feed.Credentials] == nil:
			problems.Add(at.Field("credentials"), "is not among the SinkCredentials; add it there")
		case feedrules.RoleFolder(feed.Sink, feed.Credentials, c.args.Spec.Patch) == "":
		case found != nil && found != c.doc.Ref().SinkAccount():
			problems.Add(at.Field("sink"), "needs a role, which would take the service account %v from the adopted TiCDC; set credentials, or name that account in patch.spec.serviceAccount", found)
		case c.args.SinkAnnotations == nil:
			problems.Add(at.Field("sink"), "needs access to its bucket; set credentials, or SinkAnnotations")
		}
	}
}
