# Stands in for the vSphere CSI driver's manifest, with the controller's name and placement.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: csi.vsphere.vmware.com}
spec: {attachRequired: true}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vsphere-csi-controller, namespace: vmware-system-csi}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  selector:
    matchLabels: {app: vsphere-csi-controller}
  template:
    metadata:
      labels: {app: vsphere-csi-controller}
    spec:
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: vsphere-csi-controller}
      containers: [{name: driver, image: "driver:1"}]
      volumes: [{name: config, secret: {secretName: vsphere-config-secret}}]
