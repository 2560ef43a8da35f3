# yaml-language-server: $schema=internal/schema/stack.json
# An EKS site with three databases. Its addresses and names are placeholders. docs/reference.md explains every key.
config:
  shoal:protect: true
  shoal:tags:
    environment: prod
  shoal:sites:
    west:
      kubernetesVersion: "1.35"
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b, us-west-2c]
        vpc:
          cidr: 10.30.0.0/16
        api:
          publicCidrs: [203.0.113.0/24] # Replace this with the addresses that you deploy from.
      nodePools:
        system:
          instanceType: m7g.xlarge
          size: 3
        data:
          instanceType: r7i.4xlarge
          size: 3
          zonal: true
          tuning: tidb
      tidbClusters:
        orders:
          version: v8.5.7
          keepVolumes: true
          allowedCidrs: [10.30.0.0/16, 10.40.0.0/16]
          tikv:
            nodes:
              instanceType: m7g.4xlarge
              kubelet: {cpuManagerPolicy: static}
              sysctls: {vm.min_free_kbytes: 1048576}
            storage: {size: 1Ti, iops: 8000, throughput: 600}
            config:
              storage:
                block-cache: {capacity: 24GiB}
          tidb:
            replicas: 3
            config:
              log: {slow-threshold: 200}
          tiproxy: {pool: system}
          ticdc: {pool: data}
          tls:
            internal: true
            clients: true
            extraNames: [orders.example.com]
          dns: # Replace these with a zone of yours, or remove them.
            name: orders.db.example.com
            zoneId: Z0123456789ABCDEFGHIJ
          backup:
            retentionDays: 30
            log: true
          monitoring:
            pool: data
            dashboard: true
            alertmanager: alertmanager.monitoring:9093
            remoteWrite: [https://metrics.example.com/api/v1/write]
        reports:
          version: v8.5.7
          keepVolumes: true
          pd: {pool: data}
          tikv:
            pool: data
            resources: {cpu: 4, memory: 32Gi}
            storage: {size: 500Gi}
          tidb:
            pool: data
            resources: {cpu: 2, memory: 16Gi}
          tiflash:
            storage: {size: 1Ti}
          backup:
            schedule: "0 4 * * *"
          monitoring:
            expose: true
        sessions:
          version: v8.5.7
          keepVolumes: true
          pd: {pool: data}
          tikv:
            pool: data
            resources: {cpu: 2, memory: 16Gi}
          tidb: {pool: data}
          tls: {clients: true}
          patch:
            spec:
              timezone: Europe/London
