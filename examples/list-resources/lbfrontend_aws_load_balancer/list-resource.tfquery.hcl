# terraform query -generate-config-out=generated.tf
list "lbfrontend_aws_load_balancer" "prod" {
  provider = lbfrontend

  config {
    cluster_name = "prod"
  }
}
