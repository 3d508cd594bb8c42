# Private addresses make it internal.
resource "lbfrontend_aws_load_balancer" "dns" {
  name = "dns"

  subnet_mappings = {
    (var.subnet_a) = { private_ipv4_address = "10.0.10.250" }
    (var.subnet_b) = { private_ipv4_address = "10.0.11.250" }
  }
}
