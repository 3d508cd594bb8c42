# <namespace>/<service>, or gateway/<namespace>/<name>. For one of the provider's clusters, put "<cluster>:" first.
terraform import lbfrontend_service_address.dns dns/coredns
