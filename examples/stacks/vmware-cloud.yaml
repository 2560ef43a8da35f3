# yaml-language-server: $schema=../../internal/schema/stack.json
# VMware Cloud on AWS: the API is behind a network load balancer in the connected VPC.
# Set the secret shoal:sddc-vcenter-password, and have AWS credentials in the environment.
config:
  shoal:sites:
    sddc:
      kubernetesVersion: "1.34"
      vsphere:
        vcenter: {server: vcenter.sddc.example.com, user: cloudadmin@vmc.local}
        datacenter: SDDC-Datacenter
        cluster: Cluster-1
        datastore: WorkloadDatastore
        network: sddc-cgw-network-1
        folder: Workloads
        resourcePool: Compute-ResourcePool
        template: flatcar-kube-v1.34.3
        endpoint:
          awsLoadBalancer:
            region: us-west-2
            vpcId: vpc-0bbbbbbbbbbbbbbb0
            subnetId: subnet-0bbbbbbbbbbbbbbb1
            # List the public addresses that you deploy from, and the SDDC's public address for outbound traffic.
            allowedCidrs: [203.0.113.0/24]
      nodePools:
        workers: {size: 2}
