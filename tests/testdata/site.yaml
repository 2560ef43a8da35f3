# The smallest site, for tests to build on.
config:
  shoal:sites:
    west:
      kubernetesVersion: "1.34"
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b, us-west-2c]
        vpc: {cidr: 10.50.0.0/16, nat: single}
        api: {publicCidrs: [203.0.113.0/24]}
      nodePools:
        system: {instanceType: m7g.large, size: 1}
