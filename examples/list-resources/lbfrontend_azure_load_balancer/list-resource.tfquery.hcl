# terraform query -generate-config-out=generated.tf
list "lbfrontend_azure_load_balancer" "cluster" {
  provider = lbfrontend

  config {
    resource_group_name = "cluster"
  }
}
