# One worker for an existing single-node OpenShift cluster. docs/reference.md explains every key.
# Replace the values marked REPLACE, then check the file with `shoal validate`.
# Set the secrets shoal:main-kubeconfig and shoal:main-vcenter-password with `pulumi config set --secret`.
config:
  shoal:sites:
    main: # A site is one Kubernetes cluster. Renaming it later removes its workers.
      sno:
        vsphere: # Leave this out if every worker is an existing host.
          vcenter: {server: vcenter.example.com, user: shoal@vsphere.local} # REPLACE
          datacenter: Datacenter # REPLACE this and the next four with names in vCenter.
          cluster: Cluster
          datastore: datastore1
          network: VM Network
          template: rhcos-4.20 # It must never have been powered on, and be no newer than the cluster.
        gateway: 192.0.2.1 # REPLACE
        nameservers: [192.0.2.53] # REPLACE with DNS servers that resolve api, api-int and *.apps.
        workers:
          worker-a: # This becomes the node's name.
            address: 192.0.2.21/24 # REPLACE
            cpus: 4
            memory: 16Gi
          # You boot a host like this one yourself, with the Ignition config in the stack's outputs.
          # worker-b: {address: 192.0.2.22/24, existing: true}
