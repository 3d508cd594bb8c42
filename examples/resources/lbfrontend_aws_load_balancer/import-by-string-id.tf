import {
  to = lbfrontend_aws_load_balancer.edge
  id = "prod/istio-system/gateway"
}
