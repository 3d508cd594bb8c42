resource "lbfrontend_gcp_endpoint_groups" "web" {
  service      = "shop/web"
  service_port = 80
  subnetwork   = var.subnetwork_id
}

resource "google_compute_health_check" "web" {
  name = "web"

  http_health_check {
    port_specification = "USE_SERVING_PORT"
  }
}

resource "google_compute_backend_service" "web" {
  name          = "web"
  health_checks = [google_compute_health_check.web.id]

  dynamic "backend" {
    for_each = lbfrontend_gcp_endpoint_groups.web.groups

    content {
      group                 = backend.value
      balancing_mode        = "RATE"
      max_rate_per_endpoint = 100
    }
  }
}

resource "kubernetes_service_v1" "web" {
  metadata {
    namespace   = "shop"
    name        = "web"
    annotations = lbfrontend_gcp_endpoint_groups.web.service_annotations
  }

  spec {
    selector = { app = "web" }

    port {
      port        = 80
      target_port = 8080
    }
  }

  lifecycle {
    ignore_changes = [metadata[0].annotations["cloud.google.com/neg-status"]]
  }
}
