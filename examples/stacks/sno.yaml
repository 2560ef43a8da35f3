# yaml-language-server: $schema=../../internal/schema/stack.json
# Two workers for a single-node OpenShift cluster: a VM, and a host that you boot yourself.
# Set the secrets shoal:store-kubeconfig and shoal:store-vcenter-password.
config:
  shoal:sites:
    store:
      sno:
        vsphere:
          vcenter: {server: vcenter.example.com, user: shoal@vsphere.local}
          datacenter: Stores
          cluster: Store-7
          datastore: store-7-nvme
          network: store-7-lan
          template: rhcos-4.20
        gateway: 192.0.2.1
        nameservers: [192.0.2.53]
        workers:
          tills:
            address: 192.0.2.21/24
            cpus: 8
            memory: 32Gi
            labels: {app: tills}
          cameras:
            address: 192.0.2.22/24
            existing: true
            interface: eno1
            taints: [{key: gpu, effect: NoSchedule}]
