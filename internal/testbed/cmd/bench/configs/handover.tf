resource "lbfrontend_address_handover" "web" {
  addresses  = [local.address]
  active     = local.services[local.active]
  candidates = { for name in local.services : name => { service = name, controller = local.controller } }
}
