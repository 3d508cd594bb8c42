import {
  for_each = local.inputs
  to       = lbfrontend_aws_load_balancer.each[each.key]
  id       = each.value.arn
}

resource "lbfrontend_aws_load_balancer" "each" {
  for_each = local.inputs
  name     = each.key
  subnet_mappings = {
    (each.value.subnet_id) = { allocation_id = each.value.allocation_id }
  }
}
