provider "aws" {
  skip_metadata_api_check = true
}

import {
  for_each = local.inputs
  to       = aws_lb.each[each.key]
  id       = each.value.arn
}

resource "aws_lb" "each" {
  for_each           = local.inputs
  name               = each.key
  load_balancer_type = "network"

  subnet_mapping {
    subnet_id     = each.value.subnet_id
    allocation_id = each.value.allocation_id
  }

  lifecycle {
    ignore_changes = [tags, tags_all]
  }
}
