# One EKS cluster with one database. docs/reference.md explains every key.
# Replace the values marked REPLACE, then check the file with `shoal validate`.
config:
  # For production: Pulumi then refuses to delete the cluster or a database.
  # shoal:protect: true
  shoal:sites:
    main: # A site is one Kubernetes cluster. Renaming it later deletes it.
      kubernetesVersion: "1.35" # In quotes, or YAML reads 1.30 as 1.3.
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b, us-west-2c]
        # Refuses the credentials of any other account.
        # accountId: "123456789012"
        vpc:
          cidr: 10.20.0.0/16 # Changing it later rebuilds the site.
          nat: single # Or perZone, which outlives the loss of a zone.
        api:
          publicCidrs: [203.0.113.0/24] # REPLACE with the addresses that you deploy from.
      nodePools:
        system: # One pool must be untainted and on-demand, for system pods.
          instanceType: m7g.large
          size: 2 # A total over all zones. Or autoscale: {min: 2, max: 6}
        data:
          instanceType: m7g.xlarge
          size: 3
          zonal: true # Nodes come back in the zone where their volumes are.
      tidbClusters:
        app: # Another database is another entry here.
          version: v8.5.7
          # Without `pool`, a component gets large nodes of its own.
          pd: {pool: data}
          tikv:
            pool: data
            storage: {size: 100Gi} # Volumes can grow, and never shrink.
          tidb: {pool: data}
          # Nightly snapshots, into a new bucket.
          # backup: {retentionDays: 14}
