# Waits for the address that the controller chooses, and keeps it if the Service is deleted.
resource "lbfrontend_azure_service_frontend" "ingress" {
  resource_group_name = azurerm_kubernetes_cluster.main.node_resource_group
  service             = "ingress-nginx/controller"
  retain              = "address"
}

resource "azurerm_dns_a_record" "www" {
  resource_group_name = "dns"
  zone_name           = "example.com"
  name                = "www"
  ttl                 = 300
  records             = [lbfrontend_azure_service_frontend.ingress.ip_address]
}
