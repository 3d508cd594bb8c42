import {
  to = lbfrontend_gcp_endpoint_groups.web
  id = "europe-west1/shop/web/80"
}
