# Reserves the address that the controller gave the Service, so that it outlives the Service.
resource "lbfrontend_gcp_service_frontend" "web" {
  service = "shop/web"
  retain  = "address"
}

output "web_address" {
  value = lbfrontend_gcp_service_frontend.web.retained_ip_address
}
