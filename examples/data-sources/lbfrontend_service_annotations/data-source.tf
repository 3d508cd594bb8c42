data "lbfrontend_service_annotations" "dns" {
  controller = "metallb"
  addresses  = ["192.168.2.2"]
}

# On AWS, each Elastic IP goes to the subnet at the same position.
data "lbfrontend_service_annotations" "sip" {
  controller = "aws-load-balancer-controller"
  addresses  = ["203.0.113.10", "203.0.113.11"]
  subnet_ids = [var.subnet_a, var.subnet_b]
}

output "sip_chart_values" {
  value = yamlencode({
    service = { type = "LoadBalancer", annotations = data.lbfrontend_service_annotations.sip.annotations }
  })
}
