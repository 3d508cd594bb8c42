resource "lbfrontend_azure_frontend" "public" {
  load_balancer_id     = local.load_balancer_id
  name                 = "ingress"
  public_ip_address_id = local.public_ip_id
  ignore               = [{ kind = "rule", name = "legacy-*" }]

  rules = {
    ssh = { protocol = "Tcp", frontend_port = 22, backend_port = 22, backend_pool = "kubernetes", probe = { port = 22 } }
  }

  timeouts {
    create = "20m"
  }
}

resource "lbfrontend_azure_load_balancer" "internal" {
  name                = "kubernetes-internal"
  resource_group_name = local.resource_group
  location            = "West Europe"
  tags                = { team = "network" }
  backend_pools       = ["machines"]

  frontends = {
    dns = {
      subnet_id          = local.azure_subnet_id
      private_ip_address = "10.50.1.29"
      rules              = { dns = { protocol = "Udp", frontend_port = 53, backend_port = 53, backend_pool = "machines" } }
    }
  }
}

resource "lbfrontend_azure_frontend" "private" {
  load_balancer_id = lbfrontend_azure_load_balancer.internal.id
  name             = "inside"
  subnet_id        = local.azure_subnet_id
}

resource "lbfrontend_azure_service_frontend" "kept" {
  resource_group_name = local.resource_group
  service             = "shop/kept"
  retain              = "frontend"
}

resource "lbfrontend_service_address" "moved" {
  service    = "shop/moved"
  addresses  = [local.address]
  controller = "azure"

  allow_node_address = false
}

resource "lbfrontend_aws_load_balancer" "edge" {
  name            = "edge"
  subnet_mappings = { (local.aws_subnet_id) = { public_ip = local.elastic_ip } }
  tags            = { team = "network" }
  attributes      = { "load_balancing.cross_zone.enabled" = true }
  ipv6_source_nat = false
}

resource "lbfrontend_aws_binding" "bound" {
  load_balancer_arn = lbfrontend_aws_load_balancer.edge.arn
  port              = 443
  service           = "shop/bound"
  service_port      = 8443
  health_check      = { port = 8080, path = "/healthz" }

  allow_from_security_groups = []
  wait_for_targets           = false
}

resource "lbfrontend_aws_service_frontend" "followed" {
  cluster_name = local.cluster_name
  service      = "shop/followed"
}

resource "lbfrontend_orphan_sweep" "azure" {
  azure = { resource_group_name = local.resource_group }
}

resource "lbfrontend_orphan_sweep" "aws" {
  aws = { cluster_name = local.cluster_name, vpc_id = local.vpc_id }
}

resource "lbfrontend_teardown_gate" "azure" {
  azure = { resource_group_name = local.resource_group }
}

resource "lbfrontend_teardown_gate" "aws" {
  aws = { cluster_name = local.cluster_name, vpc_id = local.vpc_id }
}

resource "lbfrontend_address_handover" "passed" {
  addresses = [local.passed_address]
  active    = "new"

  candidates = {
    old = { service = "shop/old", controller = "azure" }
    new = { service = "shop/new", controller = "azure" }
  }
}

resource "lbfrontend_aws_target_binding" "filled" {
  target_group_arn = local.target_group_arn
  service          = "shop/bound"
  service_port     = 8443

  allow_from_security_groups = []
}

locals {
  resource_group   = "cluster"
  load_balancer_id = "/subscriptions/5ab50000-0000-4000-8000-000000000002/resourceGroups/cluster/providers/Microsoft.Network/loadBalancers/kubernetes"
  public_ip_id     = "/subscriptions/5ab50000-0000-4000-8000-000000000002/resourceGroups/cluster/providers/Microsoft.Network/publicIPAddresses/ingress"
  azure_subnet_id  = "/subscriptions/5ab50000-0000-4000-8000-000000000002/resourceGroups/cluster/providers/Microsoft.Network/virtualNetworks/vnet/subnets/frontends"
  address          = "198.18.0.2"
  passed_address   = "198.18.0.5"
  target_group_arn = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/pods-443/c2356069e9d1e79c"
  cluster_name     = "prod"
  vpc_id           = "vpc-06b86b273ff34fce1"
  aws_subnet_id    = "subnet-0d4735e3a265e16ee"
  elastic_ip       = "198.18.0.27"
}
