resource "lbfrontend_azure_load_balancer" "all" {
  name                = local.inputs.name
  resource_group_name = local.inputs.group
  location            = local.inputs.location

  frontends = { for i in range(local.inputs.count) : "web-${i}" => {
    subnet_id          = local.inputs.subnet_id
    private_ip_address = cidrhost(local.inputs.range, i + 1)
    rules = {
      https = { protocol = "Tcp", frontend_port = 443, backend_port = 8000 + i }
    }
  } }
}
