provider "lbfrontend" {
  kubernetes = { config_path = "~/.kube/config", config_context = "blue" }

  clusters = {
    green = { config_path = "~/.kube/config", config_context = "green" }
  }
}

resource "lbfrontend_address_handover" "edge" {
  addresses = ["203.0.113.10"]
  active    = "blue"

  candidates = {
    blue  = { service = "ingress-nginx/controller" }
    green = { service = "ingress-nginx/controller", cluster = "green" }
  }

  probe = { port = 443, path = "/healthz", host = "shop.example.com" }
}
