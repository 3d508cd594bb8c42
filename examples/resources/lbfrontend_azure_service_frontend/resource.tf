# Waits for the address that the controller chooses, and keeps it if the Service is deleted.
resource "lbfrontend_azure_service_frontend" "ingress" {
  resource_group_name = var.node_resource_group
  service             = "ingress-nginx/controller"
  retain              = "address"
}

# Use retained_ip_address here. ip_address changes if the Service moves to another address.
resource "azurerm_dns_a_record" "www" {
  resource_group_name = "dns"
  zone_name           = "example.com"
  name                = "www"
  ttl                 = 300
  records             = [lbfrontend_azure_service_frontend.ingress.retained_ip_address]
}
