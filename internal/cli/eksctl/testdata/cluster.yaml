# Has most of what can be carried over, and some of what cannot.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: Shop_Prod
  region: eu-west-1
  version: "1.34"
  tags: {team: Café Nord, release: 1.10, audited: yes, since: 2026-01-05}
availabilityZones: [eu-west-1a, eu-west-1b, eu-west-1c]
vpc:
  cidr: 10.60.0.0/16
  nat: {gateway: HighlyAvailable}
  clusterEndpoints: {publicAccess: true, privateAccess: true}
  publicAccessCIDRs: [198.51.100.0/24]
iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {name: reader, namespace: shop}
accessConfig:
  accessEntries:
    - principalARN: arn:aws:iam::123456789012:role/Support
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy
          accessScope: {type: cluster}
    - principalARN: arn:aws:iam::123456789012:role/ShopTeam
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
          accessScope: {type: namespace, namespaces: [shop]}
secretsEncryption:
  keyARN: arn:aws:kms:eu-west-1:123456789012:key/1234abcd
cloudWatch:
  clusterLogging: {enableTypes: ["*"], logRetentionInDays: 30}
addons:
  - {name: vpc-cni, version: v1.20.4-eksbuild.2}
  - {name: coredns, version: latest}
  - {name: adot}
managedNodeGroups:
  - &general
    name: general
    instanceType: m7g.xlarge
    desiredCapacity: 3
    volumeSize: 100
    privateNetworking: true
    labels: {tier: web, node-role.kubernetes.io/web: "true"}
  - <<: *general
    name: batch
    instanceType: null
    instanceTypes: [c7g.xlarge, c7i.xlarge, c6g.xlarge]
    spot: true
    minSize: 0
    maxSize: "10"
    labels: {tier: batch}
    taints:
      - {key: batch, effect: NoSchedule}
      - {key: broken, effect: Sometimes}
    preBootstrapCommands: [docker login -p hunter2]
nodeGroups:
  - name: 2-legacy
    privateNetworking: false
    availabilityZones: [eu-west-1a]
    instancesDistribution:
      instanceTypes: [r6i.large]
      onDemandPercentageAboveBaseCapacity: 0
    taints: {legacy: "true:NoSchedule"}
    kubeletExtraConfig: {cpuManagerPolicy: static, cpuCFSQuota: false, evictionHard: {memory.available: 200Mi}}
