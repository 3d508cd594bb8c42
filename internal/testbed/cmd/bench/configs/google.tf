resource "google_compute_address" "each" {
  for_each = local.inputs
  name     = each.key
  address  = each.value
}
