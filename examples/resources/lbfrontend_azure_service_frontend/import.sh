# By <resource group>/<namespace>/<service>, or <resource group>/gateway/<namespace>/<name>.
# For a dual-stack Service, add /IPv4 or /IPv6.
terraform import lbfrontend_azure_service_frontend.ingress cluster/ingress-nginx/controller
