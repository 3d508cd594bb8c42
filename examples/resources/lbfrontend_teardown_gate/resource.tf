# Terraform destroys the Services first, then the gate, and then the controller and the network.
resource "lbfrontend_teardown_gate" "cluster" {
  aws = { cluster_name = module.eks.cluster_name, vpc_id = module.vpc.vpc_id }

  depends_on = [helm_release.load_balancer_controller, module.eks, module.vpc]
}

resource "helm_release" "ingress" {
  name  = "ingress"
  chart = var.ingress_chart

  depends_on = [lbfrontend_teardown_gate.cluster]
}
