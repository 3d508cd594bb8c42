# Keep the data source outside the check block. Inside it, Terraform reads it again
# in every apply, so no plan is empty and -detailed-exitcode always returns 2.
data "lbfrontend_inventory" "checked" {
  azure = { resource_group_name = var.node_resource_group }
}

# A finding is a warning. It does not fail the plan, or change its exit code.
check "frontends" {
  assert {
    condition     = data.lbfrontend_inventory.checked.complete
    error_message = "The provider could not compare the cluster with its load balancers."
  }

  assert {
    condition = alltrue([for f in data.lbfrontend_inventory.checked.findings : f.code == "unprotected"])
    error_message = join("\n", [
      for f in data.lbfrontend_inventory.checked.findings : "${f.subject}: ${f.cause} ${f.cure}" if f.code != "unprotected"
    ])
  }
}
