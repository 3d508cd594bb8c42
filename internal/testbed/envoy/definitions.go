package envoy

import (
	"context"
	"path/filepath"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// InstallGatewayAPI installs the Gateway API's standard definitions alone. It builds nothing.
func InstallGatewayAPI(ctx context.Context, cluster *kube.Cluster) error {
	return installFrom(ctx, cluster, "sigs.k8s.io/gateway-api", "config/crd/standard")
}

func installOwnDefinitions(ctx context.Context, cluster *kube.Cluster) error {
	return installFrom(ctx, cluster, "github.com/envoyproxy/gateway", "charts/gateway-helm/charts/crds/crds/generated")
}

func installFrom(ctx context.Context, cluster *kube.Cluster, module, folder string) error {
	source, err := tools.Source(ctx, moduleDir, module)
	if err != nil {
		return err
	}
	return cluster.InstallCRDs(filepath.Join(source, folder))
}
