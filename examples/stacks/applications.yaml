# yaml-language-server: $schema=../../internal/schema/stack.json
# A database that an application uses, and a copy of it. docs/databases.md links to a page for each feature.
config:
  shoal:defaults:
    tidbCluster:
      version: v8.5.7
      pd: {pool: data}
      tidb: {pool: data}
      tikv:
        pool: data
        storage: {size: 500Gi, iops: 8000}
      tls: {clients: true}
  shoal:sites:
    west:
      kubernetesVersion: "1.35"
      eks:
        region: us-west-2
        zones: [us-west-2a, us-west-2b, us-west-2c]
        api:
          publicCidrs: [198.51.100.0/24] # Replace this with your own addresses.
      nodePools:
        system: {instanceType: m7g.large, size: 2}
        data: {instanceType: m7g.4xlarge, size: 3, zonal: true}
      tidbClusters:
        orders:
          tags: {team: shop}
          sql:
            databases: [shop]
            variables: {tidb_mem_quota_query: 2147483648}
            users:
              app:
                grants: {"shop.*": [SELECT, INSERT, UPDATE, DELETE]}
                secret: default/orders-db # The application reads its login from this Secret.
                rotation: 1 # Raise this for a new password.
            rootRotation: 1
          backup:
            snapshots: [before-migration]
            beforeUpgrade: true
          ticdc: {pool: data}
          changefeeds:
            events:
              sink: kafka://kafka.example.com:9092/orders?protocol=canal-json
              tables: [shop.*]
          privateEndpoint:
            allow: ["arn:aws:iam::111122223333:root"] # Replace this with the clients' account.
          monitoring:
            pool: data
            alertmanager: alertmanager.monitoring:9093
            alerts: {}
        orders-copy:
          restore: {from: west.orders, name: before-migration}
