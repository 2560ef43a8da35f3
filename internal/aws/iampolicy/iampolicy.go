// Package iampolicy writes IAM policy documents.
package iampolicy

import (
	"path"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

type statement struct {
	Effect    string            `json:"Effect"`
	Principal map[string]string `json:"Principal,omitempty"`
	Action    []string          `json:"Action"`
	Resource  []string          `json:"Resource,omitempty"`
	Condition conditions        `json:"Condition,omitempty"`
}

// conditions maps an operator to keys and their values.
type conditions map[string]map[string][]string

func when(operator, key string, values ...string) conditions {
	return conditions{operator: {key: values}}
}

var anything = []string{"*"}

// allow permits a service's actions, which are separated by spaces.
func allow(service, actions string, resources []string, condition conditions) statement {
	allowed := statement{Effect: "Allow", Resource: resources, Condition: condition}
	for action := range strings.FieldsSeq(actions) {
		allowed.Action = append(allowed.Action, service+":"+action)
	}
	return allowed
}

func document(statements ...statement) string {
	return plain.JSON(struct {
		Version   string      `json:"Version"`
		Statement []statement `json:"Statement"`
	}{"2012-10-17", statements})
}

// Partition is the first part of a region's ARNs, such as "arn:aws".
type Partition string

// PartitionOf finds a region's partition.
func PartitionOf(region string) Partition {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "arn:aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "arn:aws-us-gov"
	}
	return "arn:aws"
}

// Managed is the ARN of one of AWS's own policies.
func (p Partition) Managed(name string) string { return string(p) + ":iam::aws:policy/" + name }

// ClusterAccess is the ARN of EKS's access policy for "admin", "edit" or "view".
func (p Partition) ClusterAccess(role string) string {
	name := map[string]string{"admin": "ClusterAdmin", "edit": "Edit", "view": "View"}[role]
	return string(p) + ":eks::aws:cluster-access-policy/AmazonEKS" + name + "Policy"
}

// TrustService lets an AWS service, such as "ec2", take a role.
func TrustService(service string) string {
	trust := allow("sts", "AssumeRole TagSession", nil, nil)
	trust.Principal = map[string]string{"Service": service + ".amazonaws.com"}
	return document(trust)
}

// TrustServiceAccounts lets the named accounts of one namespace, and no others, take a role.
func TrustServiceAccounts(providerARN, namespace string, accounts ...string) string {
	_, issuer, _ := strings.Cut(providerARN, ":oidc-provider/")
	subjects := make([]string, len(accounts))
	for i, account := range accounts {
		subjects[i] = "system:serviceaccount:" + namespace + ":" + account
	}
	trust := allow("sts", "AssumeRoleWithWebIdentity", nil, conditions{
		"StringEquals": {issuer + ":aud": {"sts.amazonaws.com"}, issuer + ":sub": subjects},
	})
	trust.Principal = map[string]string{"Federated": providerARN}
	return document(trust)
}

// IsCaller reports whether a principal is the identity that STS gave as caller. A role's session
// has an ARN of another form, which leaves the role's path out.
func IsCaller(principal, caller string) bool {
	account, session, isSession := strings.Cut(strings.Replace(caller, ":sts:", ":iam:", 1), ":assumed-role/")
	if !isSession {
		return principal == caller
	}
	return strings.HasPrefix(principal, account+":role/") && path.Base(principal) == path.Dir(session)
}
