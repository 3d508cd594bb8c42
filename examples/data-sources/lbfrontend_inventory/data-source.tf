data "lbfrontend_inventory" "cluster" {
  azure = { resource_group_name = var.node_resource_group }
  # or: aws        = { cluster_name = "prod", vpc_id = var.vpc_id }
  # or: kubernetes = {}
}

# terraform output -raw summary
output "summary" {
  value = data.lbfrontend_inventory.cluster.summary
}

output "addresses_by_frontend" {
  value = { for f in data.lbfrontend_inventory.cluster.frontends : f.id => f.addresses }
}
