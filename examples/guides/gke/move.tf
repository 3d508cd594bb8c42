resource "google_compute_address" "web" {
  name = "web"
}

resource "lbfrontend_service_address" "web" {
  service   = "shop/web"
  addresses = [google_compute_address.web.address]
}
