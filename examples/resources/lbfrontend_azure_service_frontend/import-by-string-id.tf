import {
  to = lbfrontend_azure_service_frontend.ingress
  id = "cluster/ingress-nginx/controller"
}
