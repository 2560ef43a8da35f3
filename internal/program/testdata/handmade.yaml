# Everything that Provision has to name and default as the stack file does.
config:
  shoal:sites:
    west:
      kubernetesVersion: "1.35"
      eks:
        region: us-west-2
        zones: [us-west-2c, us-west-2a, us-west-2b]
        api: {publicCidrs: [203.0.113.0/24]}
      nodePools:
        data:
          instanceType: m7i.4xlarge
          size: 3
          zonal: true
          taints: [{key: data, effect: PreferNoSchedule}]
      tidbClusters:
        orders:
          version: v8.5.7
          pd:
            pool: data
            storage: {encryptionKey: "arn:aws:kms:us-west-2:123456789012:key/volumes"}
          tiflash: {}
          monitoring: {}
          backup: {log: true}
          tls: {clients: true}
          dns: {name: orders.db.example.com, zoneId: Z0123456789ABCDEFGHIJ}
        copy:
          version: v8.5.7
          pd: {pool: data, storage: {class: theirs}}
          tikv: {nodes: {instanceType: i4g.4xlarge}, storage: {local: true}}
          tidb: {pool: data}
          backup: {bucket: ours}
          restore: {snapshot: "s3://ours/old/snapshot"}
    central:
      kubernetesVersion: "1.35"
      gke:
        project: my-project
        region: us-central1
        zones: [us-central1-a, us-central1-b, us-central1-c]
        api: {publicCidrs: [203.0.113.0/24]}
      nodePools:
        data: {instanceType: n2-standard-8, size: 3}
      tidbClusters:
        orders:
          version: v8.5.7
          pd: {pool: data}
          tikv:
            storage: {encryptionKey: projects/my-project/locations/global/keyRings/data/cryptoKeys/volumes}
          tidb: {nodes: {instanceType: t2a-standard-8}}
          backup: {}
          tls: {clients: true}
          dns: {name: orders.gke.example.com, zoneId: zone}
        copy:
          version: v8.5.7
          pd: {pool: data}
          tikv: {pool: data}
          tidb: {pool: data}
          backup: {bucket: ours}
