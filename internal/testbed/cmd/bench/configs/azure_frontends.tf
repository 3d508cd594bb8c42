resource "lbfrontend_azure_frontend" "each" {
  count              = local.inputs.count
  load_balancer_id   = local.inputs.load_balancer_id
  name               = "web-${count.index}"
  subnet_id          = local.inputs.subnet_id
  private_ip_address = cidrhost(local.inputs.range, count.index + 1)
  rules = {
    https = { protocol = "Tcp", frontend_port = 443, backend_port = 8000 + count.index }
  }
}
