package main

import (
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
)

// environment holds the settings that a team would edit.
type environment struct {
	kubernetesVersion string
	account           awsspec.Account
	tags              map[string]string
	zones             []string
	vpc               awsspec.Vpc
	controlPlane      awsspec.ControlPlane
	pools             map[string]nodespec.Pool
	// systemPools can run the add-ons. Every database depends on the first.
	systemPools []string
	databases   map[string]tidbspec.Cluster
}

func staging() environment {
	return environment{
		kubernetesVersion: "1.35",
		account:           awsspec.Account{Region: "us-west-2"},
		tags:              map[string]string{"environment": "staging"},
		zones:             []string{"us-west-2a", "us-west-2b", "us-west-2c"},
		vpc:               awsspec.Vpc{CIDR: "10.20.0.0/16", NAT: "single"},
		// Replace this with the addresses that you deploy from.
		controlPlane: awsspec.ControlPlane{API: awsspec.API{PublicCIDRs: []string{"203.0.113.0/24"}}},
		pools: map[string]nodespec.Pool{
			"system": {Machine: nodespec.Machine{InstanceType: "m7g.large"}, Size: new(2)},
			"data":   {Machine: nodespec.Machine{InstanceType: "m7g.xlarge"}, Size: new(3), Zonal: true},
		},
		systemPools: []string{"system", "data"},
		databases: map[string]tidbspec.Cluster{
			"orders":  {Version: "v8.5.7", PD: dedicated("c7g.large"), TiKV: dedicated("m7g.xlarge"), TiDB: dedicated("c7g.xlarge")},
			"reports": {Version: "v8.5.7", PD: sharing("data"), TiKV: sharing("data"), TiDB: sharing("data")},
		},
	}
}

func dedicated(instanceType string) tidbspec.Component {
	return tidbspec.Component{Workload: tidbspec.Workload{Nodes: &nodespec.Machine{InstanceType: instanceType}}}
}

func sharing(pool string) tidbspec.Component {
	return tidbspec.Component{Workload: tidbspec.Workload{Pool: pool}}
}
