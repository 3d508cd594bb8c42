resource "aws_lb_target_group" "web" {
  name        = "web"
  vpc_id      = var.vpc_id
  target_type = "ip"
  protocol    = "HTTP"
  port        = 80
}

resource "aws_lb_listener_rule" "web" {
  listener_arn = var.listener_arn
  priority     = 10

  condition {
    host_header {
      values = ["shop.example.com"]
    }
  }

  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
}

resource "lbfrontend_aws_target_binding" "web" {
  target_group_arn = aws_lb_target_group.web.arn
  service          = "shop/web"
  service_port     = 80

  allow_from_security_groups = [var.load_balancer_security_group_id]

  # AWS checks the targets only after the rule uses their group.
  wait_for_targets = true
  depends_on       = [aws_lb_listener_rule.web]
}
