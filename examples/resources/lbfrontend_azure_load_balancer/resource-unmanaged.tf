# Removes what somebody adds by hand, except for what the rules match.
resource "lbfrontend_azure_load_balancer" "internal" {
  name                = "kubernetes-internal"
  resource_group_name = "cluster"
  location            = "westeurope"

  frontends = {
    dns = { subnet_id = var.subnet_id, private_ip_address = "10.0.7.250" }
  }

  unmanaged = "remove"
  ignore = [
    { kind = "frontend", name = "legacy-*" },
    { kind = "frontend", address = "10.0.8.0/24" },
    { kind = "tag", name = "cost-*" },
  ]
}
