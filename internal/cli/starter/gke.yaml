# One GKE cluster with one database. docs/reference.md explains every key.
# Replace the values marked REPLACE, then check the file with `shoal validate`.
config:
  # For production: Pulumi then refuses to delete the cluster or a database.
  # shoal:protect: true
  shoal:sites:
    main: # A site is one Kubernetes cluster. Renaming it later deletes it.
      kubernetesVersion: "1.35" # The oldest version to run. The release channel moves it on.
      gke:
        project: my-project # REPLACE with the ID of an existing project.
        region: us-central1
        zones: [us-central1-a, us-central1-b, us-central1-c]
        vpc:
          cidr: 10.32.0.0/14 # For nodes, pods and services. Changing it later rebuilds the site.
        api:
          publicCidrs: [203.0.113.0/24] # REPLACE with the addresses that you deploy from.
        # When GKE may upgrade the cluster, in UTC.
        # maintenance: {days: [sat, sun], start: "02:00", hours: 6}
      nodePools:
        system: # One pool must be untainted and on-demand, for system pods.
          instanceType: e2-standard-4
          size: 3 # A total, shared equally among the zones. Or autoscale: {min: 3, max: 6}
        data:
          instanceType: n2-standard-8
          size: 3
          # Checked here, as GKE accepts values that keep nodes from registering.
          # kubelet: {cpuManagerPolicy: static}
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
