# By ARN or DNS name
terraform import lbfrontend_aws_load_balancer.edge arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/net/edge/0123456789abcdef

# A controller's, by <cluster>/<namespace>/<service>
terraform import lbfrontend_aws_load_balancer.edge prod/istio-system/gateway
