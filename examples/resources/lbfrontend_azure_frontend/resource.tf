# The frontend, its address and the load balancer outlive the Service.
resource "lbfrontend_azure_frontend" "ingress" {
  load_balancer_id     = var.load_balancer_id
  name                 = "ingress"
  public_ip_address_id = azurerm_public_ip.ingress.id
}

resource "kubernetes_service_v1" "ingress" {
  metadata {
    namespace   = "ingress-nginx"
    name        = "controller"
    annotations = lbfrontend_azure_frontend.ingress.service_annotations
  }

  spec {
    type     = "LoadBalancer"
    selector = { app = "ingress-nginx" }

    port {
      port = 443
    }
  }
}
