package eksctl

import (
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/problem"
)

// isPrivate reports whether the input's cluster has no public endpoint.
func isPrivate(config *value) bool {
	return config.get("privateCluster.enabled").isOn() || !or(config.get("vpc.clusterEndpoints.publicAccess").peekSwitch(), config.get("outpost") == nil)
}

func (c *converter) api(config *value, at problem.Path) awsspec.API {
	vpc := config.get("vpc")
	api := awsspec.API{PrivateCIDRs: c.list(vpc.get("extraCIDRs"), at.Field("privateCidrs"))}
	c.truth(config.get("privateCluster.enabled"), "")
	c.always(vpc.get("clusterEndpoints.privateAccess"), "nodes always use the private endpoint")
	public := vpc.get("clusterEndpoints.publicAccess")
	ranges, field := &api.PublicCIDRs, "publicCidrs"
	if c.truth(public, ""); isPrivate(config) {
		if public.isOn() {
			c.leave(public, "a private cluster has no public endpoint")
		}
		c.leave(vpc.get("publicAccessCIDRs"), "there is no public endpoint")
		ranges, field = &api.PrivateCIDRs, "privateCidrs"
	} else {
		api.PublicCIDRs = c.list(vpc.get("publicAccessCIDRs"), at.Field(field))
		if vpc.get("clusterEndpoints.privateAccess") == nil {
			c.assume(at, "nodes use a private endpoint, which eksctl turns off by default")
		}
	}
	if len(*ranges) == 0 {
		*ranges = []string{placeholderRange}
		c.assume(at.Field(field), "%s is a placeholder, as Shoal opens the API to nobody by default; list the addresses that you deploy from", placeholderRange)
	}
	return api
}
