# A new name gets a new index, and the others keep their addresses.
output "addresses" {
  value = {
    for name, index in { ingress = 0, dns = 1, mail = 2 } :
    name => provider::lbfrontend::static_address("10.50.1.0/27", index) # 10.50.1.30, 10.50.1.29, 10.50.1.28
  }
}
