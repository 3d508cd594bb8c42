resource "lbfrontend_orphan_sweep" "cluster" {
  gcp = { network = var.network }
}

resource "lbfrontend_teardown_gate" "cluster" {
  gcp = { network = var.network }
}
