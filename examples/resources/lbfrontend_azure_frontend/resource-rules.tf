# Terraform's port 22, beside whichever ports Services open on the same address.
resource "lbfrontend_azure_frontend" "git" {
  load_balancer_id     = var.load_balancer_id
  name                 = "git"
  public_ip_address_id = azurerm_public_ip.git.id

  rules = {
    ssh = {
      protocol                = "Tcp"
      frontend_port           = 22
      backend_port            = 2222
      backend_address_pool_id = var.pool_id
      probe                   = { port = 2222 }
    }
  }
}
