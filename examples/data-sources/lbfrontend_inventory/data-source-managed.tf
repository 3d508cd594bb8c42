resource "lbfrontend_azure_service_frontend" "web" {
  resource_group_name = var.node_resource_group
  service             = "shop/web"
  retain              = "address"
}

# The inventory cannot see the state. Tell it what this configuration manages.
# It then does not offer that for import, or report its retained address as idle.
data "lbfrontend_inventory" "rest" {
  azure = { resource_group_name = var.node_resource_group }

  managed_ids = [
    lbfrontend_azure_service_frontend.web.id,
    lbfrontend_azure_service_frontend.web.retained_public_ip_address_id,
  ]
}

# The pinned frontends that this configuration does not manage:
# terraform output -raw reimport_blocks
output "reimport_blocks" {
  value = data.lbfrontend_inventory.rest.reimport_blocks
}
