# The provider finds the Gateway's Service, whatever its name and namespace are.
resource "lbfrontend_service_address" "edge" {
  gateway   = "edge/public"
  addresses = ["192.168.2.80"]
  probe     = { port = 443 }
}
