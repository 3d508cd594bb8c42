import {
  to = lbfrontend_aws_binding.api
  identity = {
    load_balancer_arn = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/net/edge/0123456789abcdef"
    port              = 443
  }
}
