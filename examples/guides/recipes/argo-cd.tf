resource "kubernetes_manifest" "ingress" {
  manifest = {
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "Application"
    metadata   = { name = "ingress", namespace = "argocd" }

    spec = {
      project     = "default"
      destination = { name = "in-cluster", namespace = "ingress" }
      syncPolicy  = { automated = { selfHeal = true } }

      source = {
        repoURL        = var.repository_url
        path           = "charts/ingress"
        targetRevision = "main"

        helm = {
          values = yamlencode({
            service = { annotations = lbfrontend_azure_frontend.ingress.service_annotations }
          })
        }
      }
    }
  }
}
