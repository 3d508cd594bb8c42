data "lbfrontend_gcp_service_frontend" "ingress" {
  service = "ingress-nginx/controller"
}

output "forwarding_rule" {
  value = data.lbfrontend_gcp_service_frontend.ingress.forwarding_rule
}

output "is_reserved" {
  value = data.lbfrontend_gcp_service_frontend.ingress.retained_address_id != null
}
