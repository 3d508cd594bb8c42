resource "google_compute_address" "api" {
  name = "api"
}

data "lbfrontend_service_annotations" "api" {
  controller = "gke"
  addresses  = [google_compute_address.api.address]
}

resource "kubernetes_service_v1" "api" {
  metadata {
    namespace   = "shop"
    name        = "api"
    annotations = data.lbfrontend_service_annotations.api.annotations
  }

  spec {
    type             = "LoadBalancer"
    load_balancer_ip = data.lbfrontend_service_annotations.api.load_balancer_ip
    selector         = { app = "api" }

    port {
      port = 443
    }
  }
}
