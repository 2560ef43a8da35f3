{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}, spec: {ca: {secretName: ca}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: server}
spec:
  secretName: main-tidb-server-secret
  dnsNames: [db.test]
  ipAddresses: [127.0.0.1]
  usages: [server auth]
  issuerRef: {name: ca}
---
apiVersion: pingcap.com/v1alpha1
kind: TidbMonitor
metadata: {name: main}
spec:
  clusters: [{name: main}]
  persistent: true
  storage: 5Gi
  storageClassName: ebs
  pvReclaimPolicy: Delete
  prometheus: {baseImage: prometheus, version: v2}
  reloader: {baseImage: reloader, version: v1}
  initializer: {baseImage: initializer, version: v1}
---
apiVersion: pingcap.com/v1alpha1
kind: TidbDashboard
metadata: {name: main}
spec: {clusters: [{name: main}], storageClassName: ebs, requests: {storage: 1Gi}}
---
apiVersion: pingcap.com/v1alpha1
kind: BackupSchedule
metadata: {name: main}
spec:
  schedule: "0 2 * * *"
  backupTemplate: {br: {cluster: main}, s3: {provider: aws, prefix: main}}
  logBackupTemplate: {br: {cluster: main}, s3: {provider: aws, prefix: main}}
---
apiVersion: pingcap.com/v1alpha1
kind: Restore
metadata: {name: main}
spec: {br: {cluster: main}, s3: {provider: aws, prefix: missing}}
