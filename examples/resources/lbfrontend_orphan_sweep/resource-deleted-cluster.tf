# Apply twice. The first apply records that the cluster is deleted. The second removes what its plan shows.
resource "lbfrontend_orphan_sweep" "former" {
  aws             = { cluster_name = "staging", vpc_id = var.vpc_id }
  cluster_deleted = true
}
