import {
  to = lbfrontend_aws_target_binding.web
  id = "shop/web"
}
