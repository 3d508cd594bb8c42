resource "lbfrontend_gcp_service_frontend" "each" {
  for_each = local.inputs
  service  = "bench/${each.key}"
  retain   = "address"
}
