# The same AWS resources as staging-aws.yaml. The benchmark fails if their counts by type differ.

provider "aws" {
  region = "us-west-2"
  default_tags {
    tags = { environment = "staging" }
  }
}

data "aws_caller_identity" "deployer" {}

locals {
  zones = { us-west-2a = 0, us-west-2b = 1, us-west-2c = 2 }
  pools = {
    system = { type = "m7g.large", size = 2, zonal = false }
    data   = { type = "m7g.xlarge", size = 1, zonal = true }
    pd     = { type = "c7g.large", size = 1, zonal = true }
    tikv   = { type = "m7g.xlarge", size = 1, zonal = true }
    tidb   = { type = "c7g.xlarge", size = 2, zonal = false }
  }
  groups = merge([for name, pool in local.pools : {
    for zones in(pool.zonal ? chunklist(keys(local.zones), 1) : [keys(local.zones)]) :
    "${name}-${zones[0]}" => { pool = name, size = pool.size, zones = zones }
  }]...)
  service_roles = { cluster = "eks", node = "ec2" }
  pod_roles     = { cni = "aws-node", ebs = "ebs-csi-controller-sa", balancer = "aws-load-balancer-controller" }
}

resource "aws_vpc" "main" {
  cidr_block           = "10.20.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "private" {
  for_each          = local.zones
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 3, each.value)
  tags              = { "kubernetes.io/role/internal-elb" = "1" }
}

resource "aws_subnet" "public" {
  for_each          = local.zones
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 6, 56 + each.value)
  tags              = { "kubernetes.io/role/elb" = "1" }
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_eip" "nat" {
  domain = "vpc"
}

resource "aws_nat_gateway" "main" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.public["us-west-2a"].id
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route_table" "private" {
  for_each = local.zones
  vpc_id   = aws_vpc.main.id
}

resource "aws_route" "public" {
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_route" "private" {
  for_each               = local.zones
  route_table_id         = aws_route_table.private[each.key].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.main.id
}

resource "aws_route_table_association" "public" {
  for_each       = local.zones
  subnet_id      = aws_subnet.public[each.key].id
  route_table_id = aws_route_table.public.id
}

resource "aws_route_table_association" "private" {
  for_each       = local.zones
  subnet_id      = aws_subnet.private[each.key].id
  route_table_id = aws_route_table.private[each.key].id
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id          = aws_vpc.main.id
  service_name    = "com.amazonaws.us-west-2.s3"
  route_table_ids = [for table in aws_route_table.private : table.id]
}

resource "aws_kms_key" "secrets" {
  enable_key_rotation = true
}

resource "aws_cloudwatch_log_group" "cluster" {
  name              = "/aws/eks/tofu/cluster"
  retention_in_days = 90
}

resource "aws_security_group" "api" {
  name   = "tofu-api"
  vpc_id = aws_vpc.main.id
}

resource "aws_iam_role" "service" {
  for_each = local.service_roles
  name     = "tofu-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${each.value}.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "service" {
  for_each   = { AmazonEKSClusterPolicy = "cluster", AmazonEKSWorkerNodePolicy = "node", AmazonEC2ContainerRegistryReadOnly = "node" }
  role       = aws_iam_role.service[each.value].name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_eks_cluster" "main" {
  name                          = "tofu"
  version                       = "1.35"
  role_arn                      = aws_iam_role.service["cluster"].arn
  bootstrap_self_managed_addons = false
  enabled_cluster_log_types     = ["api", "audit", "authenticator"]
  access_config {
    authentication_mode = "API"
  }
  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = aws_kms_key.secrets.arn
    }
  }
  vpc_config {
    subnet_ids              = [for subnet in aws_subnet.private : subnet.id]
    security_group_ids      = [aws_security_group.api.id]
    endpoint_private_access = true
    public_access_cidrs     = ["203.0.113.0/24"]
  }
  depends_on = [aws_cloudwatch_log_group.cluster, aws_iam_role_policy_attachment.service]
}

resource "aws_eks_access_entry" "deployer" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = data.aws_caller_identity.deployer.arn
}

resource "aws_eks_access_policy_association" "deployer" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.deployer.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
  access_scope {
    type = "cluster"
  }
}

resource "aws_iam_openid_connect_provider" "cluster" {
  url            = aws_eks_cluster.main.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
}

resource "aws_iam_role" "pods" {
  for_each = local.pod_roles
  name     = "tofu-${each.key}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = aws_iam_openid_connect_provider.cluster.arn }
      Condition = { StringEquals = { "${aws_iam_openid_connect_provider.cluster.url}:sub" = "system:serviceaccount:kube-system:${each.value}" } }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "pods" {
  for_each   = { cni = "AmazonEKS_CNI_Policy", ebs = "service-role/AmazonEBSCSIDriverPolicy" }
  role       = aws_iam_role.pods[each.key].name
  policy_arn = "arn:aws:iam::aws:policy/${each.value}"
}

resource "aws_iam_role_policy" "balancer" {
  name = "balancer"
  role = aws_iam_role.pods["balancer"].name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["ec2:Describe*", "elasticloadbalancing:*"], Resource = "*" }]
  })
}

resource "aws_eks_addon" "base" {
  for_each                 = toset(["vpc-cni", "kube-proxy"])
  cluster_name             = aws_eks_cluster.main.name
  addon_name               = each.key
  service_account_role_arn = each.key == "vpc-cni" ? aws_iam_role.pods["cni"].arn : null
}

resource "aws_launch_template" "pool" {
  for_each      = local.pools
  name          = "tofu-${each.key}"
  instance_type = each.value.type
  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_type = "gp3"
      volume_size = 50
      encrypted   = true
    }
  }
}

resource "aws_eks_node_group" "group" {
  for_each        = local.groups
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = each.key
  node_role_arn   = aws_iam_role.service["node"].arn
  subnet_ids      = [for zone in each.value.zones : aws_subnet.private[zone].id]
  ami_type        = "AL2023_ARM_64_STANDARD"
  labels          = { pool = each.value.pool }
  launch_template {
    id      = aws_launch_template.pool[each.value.pool].id
    version = aws_launch_template.pool[each.value.pool].latest_version
  }
  scaling_config {
    min_size     = each.value.size
    max_size     = each.value.size
    desired_size = each.value.size
  }
  depends_on = [aws_eks_addon.base]
}

resource "aws_eks_addon" "on_nodes" {
  for_each                 = toset(["coredns", "aws-ebs-csi-driver"])
  cluster_name             = aws_eks_cluster.main.name
  addon_name               = each.key
  service_account_role_arn = each.key == "coredns" ? null : aws_iam_role.pods["ebs"].arn
  depends_on               = [aws_eks_node_group.group]
}
