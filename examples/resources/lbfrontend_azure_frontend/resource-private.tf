# With no private_ip_address it takes the highest free one, and keeps it.
resource "lbfrontend_azure_frontend" "database" {
  load_balancer_id = var.internal_load_balancer_id
  name             = "database"
  subnet_id        = var.subnet_id
  zones            = ["1", "2", "3"]
}
