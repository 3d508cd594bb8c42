data "lbfrontend_aws_load_balancer" "gateway" {
  cluster_name = "prod"
  service      = "istio-system/gateway"
  wait         = true
}

output "addresses_to_allow" {
  value = data.lbfrontend_aws_load_balancer.gateway.public_ips
}

# Who has this address, if anyone?
data "lbfrontend_aws_load_balancer" "holder" {
  ip_address    = "203.0.113.10"
  allow_missing = true
}

output "holder" {
  value = data.lbfrontend_aws_load_balancer.holder.exists ? data.lbfrontend_aws_load_balancer.holder.name : "nobody"
}
