# <load balancer ARN>:<port>. For one of the provider's clusters, put "<cluster>:" first.
terraform import lbfrontend_aws_binding.api arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/net/edge/0123456789abcdef:443
