# One database on a shared pool, and a pool that it does not use.
config:
  shoal:sites:
    west:
      kubernetesVersion: "1.35"
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b]
        vpc: {cidr: 10.60.0.0/16, nat: single}
        api: {publicCidrs: [203.0.113.0/24]}
      nodePools:
        system: {instanceType: m7g.large, size: 1}
        data: {instanceType: m7g.4xlarge, size: 3, zones: [us-west-2a]}
        web: {instanceType: m7g.large, size: 2, zones: [us-west-2a]}
      tidbClusters:
        shop:
          version: v8.5.1
          readyTimeout: 3m
          pd: {pool: data}
          tikv: {pool: data, storage: {size: 100Gi}}
          tidb: {pool: data, replicas: 1}
