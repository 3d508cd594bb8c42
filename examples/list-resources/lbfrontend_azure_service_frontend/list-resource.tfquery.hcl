# terraform query -generate-config-out=generated.tf
list "lbfrontend_azure_service_frontend" "cluster" {
  provider = lbfrontend

  config {
    resource_group_name = "cluster"
  }
}
