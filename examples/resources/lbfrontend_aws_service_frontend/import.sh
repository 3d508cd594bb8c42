# <cluster>/<namespace>/<service>
# <cluster>/gateway/<namespace>/<name>
# <cluster>/ingress/<namespace>/<name>, or <cluster>/ingress_group/<name>. For the frontend NLB, add /frontend_nlb.
terraform import lbfrontend_aws_service_frontend.api prod/istio-system/gateway
