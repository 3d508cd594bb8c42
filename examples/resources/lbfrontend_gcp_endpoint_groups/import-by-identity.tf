import {
  to = lbfrontend_gcp_endpoint_groups.web
  identity = {
    region       = "europe-west1"
    service      = "shop/web"
    service_port = 80
  }
}
