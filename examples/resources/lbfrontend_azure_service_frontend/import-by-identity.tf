import {
  to = lbfrontend_azure_service_frontend.ingress
  identity = {
    resource_group_name = "cluster"
    service             = "ingress-nginx/controller"
  }
}
