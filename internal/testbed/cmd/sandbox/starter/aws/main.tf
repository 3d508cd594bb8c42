variable "cluster_name" {}
variable "subnet_a" {}
variable "public_ip" {}

# Give these to a new Service, and its load balancer gets that Elastic IP.
data "lbfrontend_service_annotations" "sip" {
  controller = "aws"
  addresses  = [var.public_ip]
  subnet_ids = [var.subnet_a]
}

output "service_annotations" {
  value = data.lbfrontend_service_annotations.sip.annotations
}

# The load balancer that the controller made for a Service.
resource "lbfrontend_aws_service_frontend" "web" {
  cluster_name = var.cluster_name
  service      = "shop/web"
}

output "web_dns_name" {
  value = lbfrontend_aws_service_frontend.web.dns_name
}
