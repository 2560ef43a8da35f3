# One GKE cluster with one database. docs/reference.md explains every key.
# Replace the values marked REPLACE, then check the file with `shoal validate`.
config:
  # Turn this on in production. Pulumi then refuses to delete the cluster or a database.
  # shoal:protect: true
  shoal:sites:
    main: # A site is one Kubernetes cluster. Renaming it later deletes it.
      kubernetesVersion: "1.35" # This is the oldest version to run. GKE upgrades beyond it automatically.
      gke:
        project: my-project # REPLACE with the ID of an existing project.
        region: us-central1
        zones: [us-central1-a, us-central1-b, us-central1-c]
        vpc:
          cidr: 10.32.0.0/14 # Nodes, pods and Services share this range. Changing it later rebuilds the site.
        api:
          publicCidrs: [203.0.113.0/24] # REPLACE with the addresses that you deploy from.
        # GKE may upgrade the cluster at these times, which are in UTC.
        # maintenance: {days: [sat, sun], start: "02:00", hours: 6}
      nodePools:
        system: # System pods need one pool that has no taints and no spot nodes.
          instanceType: e2-standard-4
          size: 3 # The zones share this total equally. You can replace it with autoscale: {min: 3, max: 6}
        data:
          instanceType: n2-standard-8
          size: 3
          # Shoal checks kubelet settings, because GKE accepts values that stop nodes from registering.
          # kubelet: {cpuManagerPolicy: static}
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
