# By ARM ID. It declares the frontends, pools and tags that are neither the controller's nor AKS's.
terraform import lbfrontend_azure_load_balancer.cluster /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/cluster/providers/Microsoft.Network/loadBalancers/kubernetes
