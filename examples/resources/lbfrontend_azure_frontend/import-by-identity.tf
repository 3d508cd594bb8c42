import {
  to = lbfrontend_azure_frontend.ingress
  identity = {
    load_balancer_id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/cluster/providers/Microsoft.Network/loadBalancers/kubernetes"
    address          = "203.0.113.10"
  }
}
