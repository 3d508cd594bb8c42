# Waits for the Application Load Balancer of an Ingress. For a group, set ingress_group instead.
resource "lbfrontend_aws_service_frontend" "shop" {
  cluster_name = "prod"
  ingress      = "shop/web"
}

resource "aws_route53_record" "shop" {
  zone_id = var.zone_id
  name    = "shop.example.com"
  type    = "A"

  alias {
    name                   = lbfrontend_aws_service_frontend.shop.dns_name
    zone_id                = lbfrontend_aws_service_frontend.shop.zone_id
    evaluate_target_health = true
  }
}
