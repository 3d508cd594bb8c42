data "lbfrontend_azure_frontend" "ingress" {
  resource_group_name = "cluster"
  service             = "ingress-nginx/controller"
  wait                = true
}

output "ingress_address" {
  value = data.lbfrontend_azure_frontend.ingress.ip_address
}

# Which Services have this address, if any?
data "lbfrontend_azure_frontend" "holder" {
  resource_group_name = "cluster"
  ip_address          = "10.0.7.250"
  allow_missing       = true
}

output "holders" {
  value = data.lbfrontend_azure_frontend.holder.exists ? data.lbfrontend_azure_frontend.holder.services : []
}
