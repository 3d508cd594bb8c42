# <cluster>/<namespace>/<service>
terraform import lbfrontend_aws_service_frontend.api prod/istio-system/gateway
