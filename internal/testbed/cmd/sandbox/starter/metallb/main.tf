variable "address" {}

# The apply succeeds only once the Service's status shows the address.
resource "lbfrontend_service_address" "web" {
  service   = "shop/web"
  addresses = [var.address]
}

output "served_addresses" {
  value = lbfrontend_service_address.web.served_addresses
}
