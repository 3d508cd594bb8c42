# <region>/<namespace>/<service>. For one frontend of a dual-stack Service, add /IPv4 or /IPv6.
# <region>/gateway/<namespace>/<name>
# For another project, write the region as projects/<project>/regions/<region>. For one of the provider's clusters, start with <cluster>:
terraform import lbfrontend_gcp_service_frontend.ingress europe-west1/ingress-nginx/controller
