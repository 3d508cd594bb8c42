import {
  to = lbfrontend_aws_binding.api
  id = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/net/edge/0123456789abcdef:443"
}
