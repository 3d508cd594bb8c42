# Every plan warns of what is wrong, and fails for none of it.
check "frontends" {
  data "lbfrontend_inventory" "checked" {
    azure = { resource_group_name = var.node_resource_group }
  }

  assert {
    condition     = data.lbfrontend_inventory.checked.complete
    error_message = "The cluster could not be compared with its load balancers."
  }

  assert {
    condition = alltrue([for f in data.lbfrontend_inventory.checked.findings : f.code == "unprotected"])
    error_message = join("\n", [
      for f in data.lbfrontend_inventory.checked.findings : "${f.subject}: ${f.cause} ${f.cure}" if f.code != "unprotected"
    ])
  }
}
