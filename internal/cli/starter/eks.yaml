# One EKS cluster with one database. docs/reference.md explains every key.
# Replace the values marked REPLACE, then check the file with `shoal validate`.
config:
  # Turn this on in production. Pulumi then refuses to delete the cluster or a database.
  # shoal:protect: true
  shoal:sites:
    main: # A site is one Kubernetes cluster. Renaming it later deletes it.
      kubernetesVersion: "1.35" # Keep the quotes. Without them, YAML reads 1.30 as 1.3.
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b, us-west-2c]
        # With this key, Shoal refuses the credentials of any other account.
        # accountId: "123456789012"
        vpc:
          cidr: 10.20.0.0/16 # Changing it later rebuilds the site.
          nat: single # All zones share one NAT gateway. With perZone, outbound traffic survives the loss of a zone.
        api:
          publicCidrs: [203.0.113.0/24] # REPLACE with the addresses that you deploy from.
      nodePools:
        system: # System pods need one pool that has no taints and no spot nodes.
          instanceType: m7g.large
          size: 2 # This is the total over all zones. You can replace it with autoscale: {min: 2, max: 6}
        data:
          instanceType: m7g.xlarge
          size: 3
          zonal: true # A replaced node stays in its zone, which pods with volumes need.
      tidbClusters:
        app: # To add a database, add an entry like this one.
          version: v8.5.7
          keepVolumes: true # Without this, `pulumi destroy` erases the data.
          # Without `pool`, a component gets large nodes of its own.
          pd: {pool: data}
          tikv:
            pool: data
            storage: {size: 100Gi} # You can enlarge volumes later, but you cannot shrink them.
          tidb: {pool: data}
          # This takes a snapshot every night, and stores it in a new bucket.
          # backup: {retentionDays: 14}
