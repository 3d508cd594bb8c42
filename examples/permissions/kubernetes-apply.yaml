apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lbfrontend-apply}
rules:
  # For lbfrontend_service_address and lbfrontend_address_handover. Narrow it with resourceNames.
  - apiGroups: [""]
    resources: [services]
    verbs: [patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [patch]
  # For lbfrontend_aws_binding and lbfrontend_aws_target_binding. lbfrontend_orphan_sweep only deletes.
  - apiGroups: [elbv2.k8s.aws, eks.amazonaws.com]
    resources: [targetgroupbindings]
    verbs: [create, patch, delete]
