# Three addresses from the top of a subnet, clear of the 20 that dynamic allocation may take from the bottom.
output "static_addresses" {
  value = provider::lbfrontend::static_addresses("10.50.1.0/27", 3, 20) # ["10.50.1.28", "10.50.1.29", "10.50.1.30"]
}
