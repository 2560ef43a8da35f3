# yaml-language-server: $schema=../../internal/schema/stack.json
# A GKE site in an existing network, with a database that is backed up to Cloud Storage.
config:
  shoal:tags:
    CostCenter: Payments
  shoal:sites:
    belgium:
      # This is the oldest version that the control plane may run. GKE upgrades beyond it automatically.
      kubernetesVersion: "1.34"
      gke:
        project: example-platform
        region: europe-west1
        zones: [europe-west1-b, europe-west1-c, europe-west1-d]
        vpc:
          network: shared
          subnet: gke-nodes
          podRange: gke-pods
          serviceRange: gke-services
          controlPlaneCidr: 172.16.0.0/28
        api:
          privateCidrs: [10.128.0.0/20]
        releaseChannel: stable
        maintenance:
          days: [tue, wed, thu]
          start: "01:00"
          hours: 4
      nodePools:
        system:
          instanceType: e2-standard-4
          size: 3
        batch:
          instanceType: n2-standard-8
          spot: true
          autoscale: {min: 1, max: 12}
          localSsds: 1
          taints:
            - {key: batch, effect: NoSchedule}
        gateway:
          instanceType: c2-standard-8
          # Two nodes do not divide among three zones, so this pool is zonal: it has one GKE node pool in each zone.
          size: 2
          zonal: true
          role: gateway@example-platform.iam.gserviceaccount.com
          disk: {size: 100Gi, type: pd-ssd}
          upgrade: {strategy: blueGreen, soak: 30m}
          kubelet:
            cpuManagerPolicy: static
          sysctls:
            net.core.somaxconn: 65535
      tidbClusters:
        payments:
          version: v8.5.7
          allowedCidrs: [10.0.0.0/8]
          tikv:
            nodes: {instanceType: n2-highmem-8}
            storage:
              size: 500Gi
              encryptionKey: projects/example-platform/locations/europe-west1/keyRings/data/cryptoKeys/payments
          backup:
            retentionDays: 30
            log: true
          dns:
            name: payments.db.example.com
            zoneId: db-example-com
