import {
  to = lbfrontend_service_address.dns
  id = "dns/coredns"
}
