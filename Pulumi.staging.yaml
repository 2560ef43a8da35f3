# yaml-language-server: $schema=internal/schema/stack.json
# A smaller version of Pulumi.prod.yaml, to try edits on. docs/reference.md explains every key.
config:
  shoal:tags:
    environment: staging
  shoal:sites:
    west:
      kubernetesVersion: "1.35"
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b, us-west-2c]
        vpc:
          cidr: 10.20.0.0/16
          nat: single
        api:
          publicCidrs: [203.0.113.0/24] # Replace this with the addresses that you deploy from.
      nodePools:
        system:
          instanceType: m7g.large
          size: 2
        data:
          instanceType: m7g.xlarge
          size: 3
          zonal: true
      tidbClusters:
        orders: # Each component has nodes of its own.
          version: v8.5.7
          pd:
            nodes: {instanceType: c7g.large}
          tikv:
            nodes: {instanceType: m7g.xlarge}
          tidb:
            nodes: {instanceType: c7g.xlarge}
        reports: # This one shares a pool.
          version: v8.5.7
          pd: {pool: data}
          tikv: {pool: data}
          tidb: {pool: data}
