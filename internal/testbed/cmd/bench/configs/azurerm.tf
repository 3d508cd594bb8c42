provider "azurerm" {
  features {}
  resource_provider_registrations = "none"
}

resource "azurerm_lb" "all" {
  name                = local.inputs.name
  resource_group_name = local.inputs.group
  location            = local.inputs.location

  dynamic "frontend_ip_configuration" {
    for_each = range(local.inputs.count)
    content {
      name                          = "web-${frontend_ip_configuration.value}"
      subnet_id                     = local.inputs.subnet_id
      private_ip_address_allocation = "Static"
      private_ip_address            = cidrhost(local.inputs.range, frontend_ip_configuration.value + 1)
    }
  }
}

resource "azurerm_lb_rule" "each" {
  count                          = local.inputs.count
  loadbalancer_id                = azurerm_lb.all.id
  name                           = "web-${count.index}"
  frontend_ip_configuration_name = "web-${count.index}"
  protocol                       = "Tcp"
  frontend_port                  = 443
  backend_port                   = 8000 + count.index
}
