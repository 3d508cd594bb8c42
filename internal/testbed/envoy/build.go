package envoy

import (
	"context"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const moduleDir = "internal/testbed/controllers/envoy"

// Build builds the controller and returns the binary's path.
func Build(ctx context.Context) (string, error) {
	return tools.Build(ctx, "envoy-controller", moduleDir, "./controller", "-tags=controller")
}
