data "lbfrontend_service_annotations" "dns" {
  controller = "metallb"
  addresses  = ["192.168.2.2"]
}

resource "kubernetes_service_v1" "dns" {
  metadata {
    name        = "dns"
    annotations = data.lbfrontend_service_annotations.dns.annotations
  }

  spec {
    type     = "LoadBalancer"
    selector = { app = "dns" }

    port {
      port     = 53
      protocol = "UDP"
    }
  }

  # MetalLB adds this annotation itself.
  lifecycle {
    ignore_changes = [metadata[0].annotations["metallb.io/ip-allocated-from-pool"]]
  }
}

resource "lbfrontend_service_address" "dns" {
  service   = kubernetes_service_v1.dns.id
  addresses = data.lbfrontend_service_annotations.dns.addresses
  mode      = "verify"
}
