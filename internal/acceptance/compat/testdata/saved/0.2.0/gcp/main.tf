resource "lbfrontend_gcp_service_frontend" "kept" {
  service            = "shop/kept"
  retain             = "address"
  release_on_destroy = true
}

resource "lbfrontend_gcp_endpoint_groups" "api" {
  service      = "shop/api"
  service_port = 80
  subnetwork   = "nodes"
  name         = "api"
}

resource "lbfrontend_service_address" "moved" {
  service   = "shop/moved"
  addresses = [local.address]
}

resource "lbfrontend_orphan_sweep" "gcp" {
  gcp = { network = "main" }
}

resource "lbfrontend_teardown_gate" "gcp" {
  gcp = { network = "main" }
}

locals {
  address = "198.18.0.23"
}
