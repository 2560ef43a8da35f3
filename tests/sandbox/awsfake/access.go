package awsfake

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shoal-iac/shoal/tests/sandbox/kube"
)

const (
	policyPrefix       = "arn:aws:eks::aws:cluster-access-policy/"
	clusterAdminPolicy = policyPrefix + "AmazonEKSClusterAdminPolicy"
)

// policyGroups gives the Kubernetes group that stands for each access policy.
var policyGroups = map[string]string{
	clusterAdminPolicy:                        kube.GroupAdmin,
	policyPrefix + "AmazonEKSAdminPolicy":     kube.GroupEdit,
	policyPrefix + "AmazonEKSEditPolicy":      kube.GroupEdit,
	policyPrefix + "AmazonEKSAdminViewPolicy": kube.GroupView,
	policyPrefix + "AmazonEKSViewPolicy":      kube.GroupView,
}

type accessEntry struct {
	ARN        string   `json:"accessEntryArn"`
	Cluster    string   `json:"clusterName"`
	Principal  string   `json:"principalArn"`
	Type       string   `json:"type"`
	Username   string   `json:"username"`
	Groups     []string `json:"kubernetesGroups"`
	Tags       tags     `json:"tags"`
	CreatedAt  int64    `json:"createdAt"`
	ModifiedAt int64    `json:"modifiedAt"`

	cluster  *cluster
	policies map[string]association
}

type association struct {
	Policy       string      `json:"policyArn"`
	Scope        accessScope `json:"accessScope"`
	AssociatedAt int64       `json:"associatedAt"`
	ModifiedAt   int64       `json:"modifiedAt"`
}

type accessScope struct {
	Type       string   `json:"type"`
	Namespaces []string `json:"namespaces"`
}

// authenticate reads a token made by the stand-in for `aws eks get-token`.
func (c *cluster) authenticate(token string) (kube.Identity, bool) {
	encoded, ok := strings.CutPrefix(token, "k8s-aws-v1.")
	claims, err := url.ParseQuery(encoded)
	who, known := c.eks.sts.caller(claims.Get("key"))
	if !ok || err != nil || !known || claims.Get("cluster") != c.Name {
		return kube.Identity{}, false
	}
	if role := claims.Get("role"); role != "" {
		who = session(role, "EKSGetTokenAuth")
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[who.principal]
	if entry == nil {
		return kube.Identity{}, false
	}
	identity := kube.Identity{User: who.arn, Groups: slices.Clone(entry.Groups)}
	for policy, association := range entry.policies {
		if association.Scope.Type == "cluster" {
			identity.Groups = append(identity.Groups, policyGroups[policy])
		}
	}
	return identity, true
}

func inEntry(serve func(*accessEntry, *http.Request) (any, error)) func(*cluster, *http.Request) (any, error) {
	return func(c *cluster, r *http.Request) (any, error) {
		entry := c.entries[r.PathValue("principal")]
		if entry == nil {
			return nil, notFound("The specified access entry resource is not found: %s", r.PathValue("principal"))
		}
		return serve(entry, r)
	}
}

func (c *cluster) createEntry(r *http.Request) (any, error) {
	entry := &accessEntry{}
	if err := cmp.Or(decode(r, entry), entry.Tags.check()); err != nil {
		return nil, err
	}
	switch {
	case c.Access.Mode == authenticationModes[0]:
		return nil, refuse("InvalidRequestException", "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP]")
	case c.entries[entry.Principal] != nil:
		return nil, inUse("The specified access entry resource is already in use on this cluster.")
	case strings.Contains(entry.Principal, ":role/aws-service-role/"):
		return nil, invalid("A service-linked role cannot have an access entry.")
	case !c.eks.moto.hasPrincipal(c.eks.ctx, entry.Principal):
		// AWS says "invalid principal", on which the provider retries for two minutes.
		return nil, invalid("The principalArn %s is not an IAM role or user that exists.", entry.Principal)
	}
	return c.addEntry(entry).describe(r)
}

func (c *cluster) addEntry(entry *accessEntry) *accessEntry {
	entry.cluster, entry.Cluster, entry.policies = c, c.Name, map[string]association{}
	entry.ARN = c.arn("access-entry", path.Base(entry.Principal), randomHex(32))
	entry.Type = cmp.Or(entry.Type, "STANDARD")
	entry.CreatedAt, entry.ModifiedAt = time.Now().Unix(), time.Now().Unix()
	if entry.Username == "" && strings.Contains(entry.Principal, ":role/") {
		entry.Username = session(entry.Principal, "{{SessionName}}").arn
	}
	entry.Username = cmp.Or(entry.Username, entry.Principal)
	c.entries[entry.Principal] = entry
	return entry
}

func (c *cluster) listEntries(*http.Request) (any, error) {
	return reply{"accessEntries": keys(c.entries)}, nil
}

func (a *accessEntry) describe(*http.Request) (any, error) { return reply{"accessEntry": a}, nil }

func (a *accessEntry) update(r *http.Request) (any, error) {
	var in accessEntry
	if err := decode(r, &in); err != nil {
		return nil, err
	}
	a.Groups, a.Username, a.ModifiedAt = in.Groups, cmp.Or(in.Username, a.Username), time.Now().Unix()
	return a.describe(r)
}

func (a *accessEntry) delete(*http.Request) (any, error) {
	delete(a.cluster.entries, a.Principal)
	return reply{}, nil
}

func (a *accessEntry) associate(r *http.Request) (any, error) {
	in := association{AssociatedAt: time.Now().Unix(), ModifiedAt: time.Now().Unix()}
	if err := decode(r, &in); err != nil {
		return nil, err
	}
	if policyGroups[in.Policy] == "" || a.Type != "STANDARD" {
		return nil, invalid("The policy %s cannot be associated with an access entry of type %s.", in.Policy, a.Type)
	}
	a.policies[in.Policy] = in
	return reply{"clusterName": a.Cluster, "principalArn": a.Principal, "associatedAccessPolicy": in}, nil
}

func (a *accessEntry) listPolicies(*http.Request) (any, error) {
	var policies []association
	for _, policy := range keys(a.policies) {
		policies = append(policies, a.policies[policy])
	}
	return reply{"clusterName": a.Cluster, "principalArn": a.Principal, "associatedAccessPolicies": policies}, nil
}

func (a *accessEntry) disassociate(r *http.Request) (any, error) {
	delete(a.policies, r.PathValue("policy"))
	return reply{}, nil
}
