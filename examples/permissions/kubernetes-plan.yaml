apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lbfrontend-plan}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes, events]
    verbs: [list]
  - apiGroups: [""] # On Google Cloud, these two have the cluster's IDs.
    resources: [namespaces, configmaps]
    resourceNames: [kube-system, ingress-uid]
    verbs: [get]
  - apiGroups: [elbv2.k8s.aws, eks.amazonaws.com]
    resources: [targetgroupbindings]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
