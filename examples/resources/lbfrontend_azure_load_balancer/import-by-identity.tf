import {
  to = lbfrontend_azure_load_balancer.cluster
  identity = {
    id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/cluster/providers/Microsoft.Network/loadBalancers/kubernetes"
  }
}
