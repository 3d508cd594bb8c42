# The controller adds and removes its own frontends here, and no plan removes them.
resource "lbfrontend_azure_load_balancer" "cluster" {
  name                = "kubernetes"
  resource_group_name = "cluster"
  location            = "westeurope"
  backend_pools       = ["control-plane"]

  frontends = {
    api = {
      public_ip_address_id = azurerm_public_ip.api.id

      rules = {
        https = {
          protocol      = "Tcp"
          frontend_port = 6443
          backend_port  = 6443
          backend_pool  = "control-plane"
          probe         = { protocol = "Https", port = 6443, request_path = "/readyz" }
        }
      }
    }

    ingress = { public_ip_address_id = azurerm_public_ip.ingress.id }
  }

  tags = { team = "platform" }
}
