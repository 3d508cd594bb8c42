resource "lbfrontend_aws_load_balancer" "edge" {
  name            = "edge"
  subnet_mappings = { (local.subnet_id) = { public_ip = local.address } }
}

resource "lbfrontend_aws_binding" "web" {
  load_balancer_arn          = lbfrontend_aws_load_balancer.edge.arn
  port                       = 80
  service                    = local.services[local.active]
  allow_from_security_groups = []
  wait_for_targets           = true
}
