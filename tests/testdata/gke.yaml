config:
  shoal:sites:
    central:
      kubernetesVersion: "1.34"
      drainTimeout: 5s
      gke:
        project: test-project
        region: us-central1
        zones: [us-central1-a, us-central1-b]
        api:
          publicCidrs: [203.0.113.0/24]
      nodePools:
        system:
          instanceType: e2-standard-4
          size: 2
        web:
          instanceType: n2-standard-4
          size: 2
          labels: {app: shop}
