# terraform query -generate-config-out=generated.tf
list "lbfrontend_aws_service_frontend" "prod" {
  provider = lbfrontend

  config {
    cluster_name = "prod"
  }
}
