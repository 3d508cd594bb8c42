# Waits for the load balancer that the controller makes for the Service.
resource "lbfrontend_aws_service_frontend" "api" {
  cluster_name = "prod"
  service      = "istio-system/gateway"
}

resource "aws_route53_record" "api" {
  zone_id = var.zone_id
  name    = "api.example.com"
  type    = "A"

  alias {
    name                   = lbfrontend_aws_service_frontend.api.dns_name
    zone_id                = lbfrontend_aws_service_frontend.api.zone_id
    evaluate_target_health = true
  }
}

output "https_listener_arn" {
  value = lbfrontend_aws_service_frontend.api.listener_arns["443"]
}
