resource "lbfrontend_azure_frontend" "ingress" {
  load_balancer_id     = var.load_balancer_id
  name                 = "ingress"
  public_ip_address_id = var.public_ip_address_id
}

resource "helm_release" "ingress" {
  name      = "ingress"
  namespace = "ingress"
  chart     = var.chart

  values = [yamlencode({
    service = {
      type        = "LoadBalancer"
      annotations = lbfrontend_azure_frontend.ingress.service_annotations
    }
  })]
}
