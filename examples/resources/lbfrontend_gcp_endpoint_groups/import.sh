# <region>/<namespace>/<service>/<port>
# For another project, write the region as projects/<project>/regions/<region>. For one of the provider's clusters, start with <cluster>:
terraform import lbfrontend_gcp_endpoint_groups.web europe-west1/shop/web/80
