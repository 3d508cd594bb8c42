variable "resource_group_name" {}
variable "load_balancer_id" {}
variable "public_ip_address_id" {}

# A frontend on the controller's load balancer that outlives every Service.
resource "lbfrontend_azure_frontend" "ingress" {
  load_balancer_id     = var.load_balancer_id
  name                 = "ingress"
  public_ip_address_id = var.public_ip_address_id
}

# Give these to a Service, and it is served on that frontend.
output "service_annotations" {
  value = lbfrontend_azure_frontend.ingress.service_annotations
}

output "address" {
  value = lbfrontend_azure_frontend.ingress.ip_address
}

# The frontend that the controller made for a Service.
data "lbfrontend_azure_frontend" "web" {
  resource_group_name = var.resource_group_name
  service             = "shop/web"
}

output "web_address" {
  value = data.lbfrontend_azure_frontend.web.ip_address
}
