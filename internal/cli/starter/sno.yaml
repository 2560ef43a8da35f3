# A worker for a single-node OpenShift cluster that exists. docs/reference.md explains every key.
# Replace the values marked REPLACE, then check the file with `shoal validate`.
# Set the secrets shoal:main-kubeconfig and shoal:main-vcenter-password with `pulumi config set --secret`.
config:
  shoal:sites:
    main: # Renaming it later removes its workers.
      sno:
        vsphere: # Leave this out if every worker is an existing host.
          vcenter: {server: vcenter.example.com, user: shoal@vsphere.local} # REPLACE
          datacenter: Datacenter # REPLACE this and the next four with names in vCenter.
          cluster: Cluster
          datastore: datastore1
          network: VM Network
          template: rhcos-4.20 # Never powered on, and no newer than the cluster.
        gateway: 192.0.2.1 # REPLACE
        nameservers: [192.0.2.53] # REPLACE with servers that know api, api-int and *.apps.
        workers:
          worker-a: # The node's name.
            address: 192.0.2.21/24 # REPLACE
            cpus: 4
            memory: 16Gi
          # A host that you boot yourself, with the Ignition in the stack's outputs.
          # worker-b: {address: 192.0.2.22/24, existing: true}
