# <namespace>/<name> of the TargetGroupBinding. For one of the provider's clusters, put "<cluster>:" first.
terraform import lbfrontend_aws_target_binding.web shop/web
