resource "kubernetes_annotations" "each" {
  for_each    = local.inputs
  api_version = "v1"
  kind        = "Service"
  annotations = { "metallb.io/loadBalancerIPs" = each.value }

  metadata {
    namespace = "bench"
    name      = each.key
  }
}
