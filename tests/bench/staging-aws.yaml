# The AWS resources of Pulumi.staging.yaml: its databases are left out, and their pools are listed.
config:
  shoal:tags: {environment: staging}
  shoal:sites:
    west:
      kubernetesVersion: "1.35"
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b, us-west-2c]
        vpc: {cidr: 10.20.0.0/16, nat: single}
        api: {publicCidrs: [203.0.113.0/24]}
      nodePools:
        system: {instanceType: m7g.large, size: 2}
        data: {instanceType: m7g.xlarge, size: 3, zonal: true}
        pd: {instanceType: c7g.large, size: 3, zonal: true, tuning: tidb}
        tikv: {instanceType: m7g.xlarge, size: 3, zonal: true, tuning: tidb}
        tidb: {instanceType: c7g.xlarge, size: 2, tuning: tidb}
