resource "lbfrontend_azure_service_frontend" "ingress" {
  resource_group_name = var.resource_group_name
  service             = "default/ingress"
  retain              = "none" # It was "address" or "frontend".
}
