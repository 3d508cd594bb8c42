import {
  to = lbfrontend_aws_service_frontend.api
  identity = {
    cluster_name = "prod"
    service      = "istio-system/gateway"
  }
}
