import {
  to = lbfrontend_azure_frontend.ingress
  id = "cluster/ingress-nginx/controller"
}
