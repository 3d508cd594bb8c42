import {
  to = lbfrontend_gcp_service_frontend.ingress
  identity = {
    region  = "europe-west1"
    service = "ingress-nginx/controller"
  }
}
