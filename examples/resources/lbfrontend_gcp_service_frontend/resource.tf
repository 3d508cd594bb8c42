# Waits for the Service's address, and reserves it. It then outlives the Service.
resource "lbfrontend_gcp_service_frontend" "ingress" {
  service      = "ingress-nginx/controller"
  retain       = "address"
  address_name = "ingress"
}

output "ingress_address" {
  value = lbfrontend_gcp_service_frontend.ingress.retained_ip_address
}
