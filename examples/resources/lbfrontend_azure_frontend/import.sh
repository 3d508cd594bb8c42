# By <resource group>/<namespace>/<service>. For a dual-stack Service, add /IPv4 or /IPv6.
terraform import lbfrontend_azure_frontend.ingress cluster/ingress-nginx/controller

# By <resource group>/<address>
terraform import lbfrontend_azure_frontend.ingress cluster/203.0.113.10

# By the frontend's ARM ID
terraform import lbfrontend_azure_frontend.ingress /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/cluster/providers/Microsoft.Network/loadBalancers/kubernetes/frontendIPConfigurations/ingress
