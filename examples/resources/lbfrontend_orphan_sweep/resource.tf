# The first apply only looks. After it, each plan shows the orphans that its apply will remove.
resource "lbfrontend_orphan_sweep" "cluster" {
  azure = { resource_group_name = var.node_resource_group }

  # Without this, the public IPs are listed in kept_addresses and stay.
  delete_addresses = true

  ignore = [
    { kind = "public_ip", address = "203.0.113.10" }, # a partner still has it on an allow-list
  ]
}
