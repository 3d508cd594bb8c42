# Apply twice: once to give your word, and once to remove what the plan then shows.
resource "lbfrontend_orphan_sweep" "former" {
  aws             = { cluster_name = "staging", vpc_id = var.vpc_id }
  cluster_deleted = true
}
