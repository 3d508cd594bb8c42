apiVersion: v1
kind: Service
metadata:
  name: ingress
  annotations:
    service.beta.kubernetes.io/azure-load-balancer-ipv4: 198.18.0.1
    service.beta.kubernetes.io/azure-load-balancer-resource-group: cluster
spec:
  type: LoadBalancer
  selector:
    app: ingress
  ports:
    - port: 443
