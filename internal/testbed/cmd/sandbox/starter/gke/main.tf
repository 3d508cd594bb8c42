variable "subnetwork" {}

# Reserves the address that the controller gave the Service, so that it outlives the Service.
resource "lbfrontend_gcp_service_frontend" "web" {
  service = "shop/web"
  retain  = "address"
}

output "web_address" {
  value = lbfrontend_gcp_service_frontend.web.retained_ip_address
}

# Endpoint groups for a backend service of your own. The Service need not exist yet.
resource "lbfrontend_gcp_endpoint_groups" "api" {
  service      = "shop/api"
  service_port = 80
  subnetwork   = var.subnetwork
}

output "api_annotations" {
  value = lbfrontend_gcp_endpoint_groups.api.service_annotations
}
