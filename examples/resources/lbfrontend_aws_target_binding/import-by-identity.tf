import {
  to       = lbfrontend_aws_target_binding.web
  identity = { namespace = "shop", name = "web" }
}
