//go:build controller

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	_ "unsafe" // For go:linkname.

	"github.com/envoyproxy/gateway/api/v1alpha1"
	"github.com/envoyproxy/gateway/internal/envoygateway/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	// noListener is the address by which controller-runtime means no server at all.
	noListener = "0"

	stockProbeAddress = ":8081"
	wasmCertificate   = "/certs/tls.crt"
)

// probeAddress is Envoy Gateway's own variable, which no setting reaches.
//
//go:linkname probeAddress github.com/envoyproxy/gateway/internal/provider/kubernetes.healthProbeBindAddress
var probeAddress string

// turnOffListeners deals with the four servers that the runners would open on every interface: the health probe,
// the metrics, the webhook for Pods, and the Wasm cache.
func turnOffListeners(server *config.Server) error {
	// If a release renames the variable, this one is linked to nothing and is empty.
	if probeAddress != stockProbeAddress {
		return fmt.Errorf("the health probe's address is %q, not %q, so it may not turn off", probeAddress, stockProbeAddress)
	}
	probeAddress, metrics.DefaultBindAddress = noListener, noListener
	server.EnvoyGateway.Provider.Kubernetes.TopologyInjector = &v1alpha1.EnvoyGatewayTopologyInjector{Disable: new(true)}

	// The Wasm cache has no switch, but gives up without its certificate.
	if _, err := os.Stat(wasmCertificate); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("with %s on this machine, the Wasm cache could listen on every interface", wasmCertificate)
	}
	return nil
}
