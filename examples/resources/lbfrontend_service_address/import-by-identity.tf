import {
  to       = lbfrontend_service_address.dns
  identity = { service = "dns/coredns" }
}
