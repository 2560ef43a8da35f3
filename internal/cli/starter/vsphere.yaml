# One cluster on plain vCenter, with one database. docs/reference.md explains every key.
# Replace the values marked REPLACE, then check the file with `shoal validate`.
# Set the password with `pulumi config set --secret shoal:main-vcenter-password`.
config:
  # Turn this on in production. Pulumi then refuses to delete the cluster or a database.
  # shoal:protect: true
  shoal:sites:
    main: # A site is one Kubernetes cluster. Renaming it later deletes it.
      kubernetesVersion: "1.34" # Keep the quotes. The template must have this version.
      vsphere:
        vcenter: {server: vcenter.example.com, user: shoal@vsphere.local} # REPLACE
        datacenter: Datacenter # REPLACE this and the next four with names in vCenter.
        cluster: Cluster
        datastore: vsanDatastore
        network: VM Network # It needs DHCP, unless you list addresses.
        template: flatcar-kube-v1.34.3 # docs/vsphere.md says how to prepare one.
        bootstrap: ignition # Use cloud-init for an Ubuntu template.
        endpoint:
          vip: 192.0.2.10 # REPLACE with a free address on that network.
        # Set this unless a public authority signed vCenter's certificate.
        # addons: {thumbprint: "AB:CD:..."}
      nodePools:
        workers: {size: 3, cpus: 8, memory: 32Gi}
      tidbClusters:
        app: # To add a database, add an entry like this one.
          version: v8.5.7
          keepVolumes: true # Without this, `pulumi destroy` erases the data.
          # Without `pool`, a component gets VMs of its own.
          pd: {pool: workers}
          tikv: {pool: workers}
          tidb: {pool: workers}
