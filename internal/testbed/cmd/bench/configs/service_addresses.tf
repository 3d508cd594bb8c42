resource "lbfrontend_service_address" "each" {
  for_each  = local.inputs
  service   = "bench/${each.key}"
  addresses = [each.value]
}
