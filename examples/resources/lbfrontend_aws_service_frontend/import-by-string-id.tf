import {
  to = lbfrontend_aws_service_frontend.api
  id = "prod/istio-system/gateway"
}
