//go:build controller

// Command controller runs the three parts of the real Envoy Gateway that turn a Gateway into a Service and a
// Deployment, against the cluster that KUBECONFIG names. It opens no port: the xDS, admin, metrics and tracing
// runners are left out, and the other listeners are turned off.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/envoyproxy/gateway/internal/envoygateway/config"
	translator "github.com/envoyproxy/gateway/internal/gatewayapi/runner"
	infrastructure "github.com/envoyproxy/gateway/internal/infrastructure/runner"
	"github.com/envoyproxy/gateway/internal/message"
	provider "github.com/envoyproxy/gateway/internal/provider/runner"
)

func main() {
	fmt.Println("process", os.Getpid()) // The test of its sockets reads this line.
	if err := start(context.Background()); err != nil {
		log.Fatal(err)
	}
	select {}
}

func start(ctx context.Context) error {
	server, err := config.New(os.Stdout, os.Stderr)
	if err != nil {
		return err
	}
	server.EnvoyGateway.Provider.Kubernetes.LeaderElection.Disable = new(true)
	if err := turnOffListeners(server); err != nil {
		return err
	}
	if _, err := server.Validate(); err != nil {
		return err
	}

	resources, proxies, failures := new(message.ProviderResources), new(message.InfraIR), new(message.RunnerErrors)
	// The provider comes first, because it makes the client that the infrastructure runner uses.
	for _, runner := range []interface{ Start(context.Context) error }{
		provider.New(&provider.Config{Server: *server, ProviderResources: resources, RunnerErrors: failures}),
		translator.New(&translator.Config{
			Server: *server, ProviderResources: resources, XdsIR: new(message.XdsIR), InfraIR: proxies, RunnerErrors: failures,
		}),
		infrastructure.New(&infrastructure.Config{Server: *server, InfraIR: proxies, RunnerErrors: failures}),
	} {
		if err := runner.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}
