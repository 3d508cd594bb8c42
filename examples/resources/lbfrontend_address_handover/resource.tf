# To move the address, change active to "traefik". To move it back, change it back.
resource "lbfrontend_address_handover" "ingress" {
  addresses = ["203.0.113.10"]
  active    = "nginx"

  candidates = {
    nginx   = { service = "ingress-nginx/controller" }
    traefik = { service = "traefik/traefik" }
  }

  probe = { port = 443 }
}
