terraform {
  required_providers {
    lbfrontend = {
      source = "lbfrontend/lbfrontend"
    }
  }
}

# Each part is optional, and environment variables alone can configure any of them.
provider "lbfrontend" {
  azure      = { subscription_id = var.subscription_id }
  aws        = { region = "eu-west-1" }
  kubernetes = { config_path = "~/.kube/config" }

  # What Terraform must never remove, besides the controllers' and the platforms' own entries.
  ignore = [
    { kind = "frontend", name = "legacy-*" },
    { kind = "tag", name = "cost-*" },
  ]
}
