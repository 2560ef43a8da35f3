# yaml-language-server: $schema=../../internal/schema/stack.json
# One stack on EKS, GKE, vSphere and OpenShift. The sites share nothing, so you can update each with --target.
# Set the secrets shoal:dc-vcenter-password and shoal:edge-kubeconfig.
config:
  shoal:tags: {team: storage}
  shoal:sites:
    aws:
      kubernetesVersion: "1.35"
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b]
        vpc: {nat: single}
        api: {publicCidrs: [203.0.113.0/24]}
      nodePools:
        system: {instanceType: m7g.large, size: 2}
    google:
      kubernetesVersion: "1.34"
      gke:
        project: example-project
        region: us-central1
        zones: [us-central1-a]
        api: {publicCidrs: [203.0.113.0/24]}
      nodePools:
        system: {instanceType: e2-standard-4, size: 2}
    dc:
      kubernetesVersion: "1.34"
      vsphere:
        vcenter: {server: vcenter.example.com, user: shoal@vsphere.local}
        datacenter: Main
        cluster: Compute
        datastore: vsanDatastore
        network: kubernetes
        template: flatcar-kube-v1.34.3
        controlPlane: {size: 1}
        endpoint: {vip: 192.0.2.10}
      nodePools:
        system: {size: 2, cpus: 4, memory: 16Gi}
    edge:
      sno:
        gateway: 192.0.2.1
        nameservers: [192.0.2.53]
        workers:
          rack-2: {address: 192.0.2.22/24, existing: true}
