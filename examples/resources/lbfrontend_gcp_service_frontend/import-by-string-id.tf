import {
  to = lbfrontend_gcp_service_frontend.ingress
  id = "europe-west1/ingress-nginx/controller"
}
