# terraform query -generate-config-out=generated.tf
list "lbfrontend_gcp_service_frontend" "prod" {
  provider = lbfrontend

  config {
    region = "europe-west1"
  }
}
