resource "lbfrontend_teardown_gate" "aks" {
  azure = { resource_group_name = azurerm_kubernetes_cluster.main.node_resource_group }

  timeouts {
    delete = "10m"
  }
}
