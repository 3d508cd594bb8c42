package workload_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const standardLabel = "gateway.networking.k8s.io/gateway-name"

type labels = map[string]string

func generated(namespace, name string, marks labels, owners ...string) workload.Service {
	return workload.Service{Name: workload.Name{Namespace: namespace, Name: name}, Type: workload.LoadBalancer, Labels: marks, Gateways: owners}
}

func TestAGatewaysServiceIsFoundAsEachControllerMarksIt(t *testing.T) {
	gateway := workload.Object{Ref: workload.GatewayRef(workload.Name{Namespace: "edge", Name: "public"}), UID: "uid"}
	envoy := func(namespace string) labels {
		return labels{"gateway.envoyproxy.io/owning-gateway-name": "public", "gateway.envoyproxy.io/owning-gateway-namespace": namespace}
	}
	decoys := []workload.Service{
		generated("edge", "public", nil), // only the name
		generated("other", "public-istio", labels{standardLabel: "public"}),
		generated("envoy-gateway-system", "envoy-other-public-1", envoy("other")),
		generated("edge", "of-an-earlier-gateway", labels{standardLabel: "public"}, "earlier"),
		generated("envoy-gateway-system", "merged", labels{"gateway.envoyproxy.io/owning-gatewayclass": "envoy"}),
	}
	_, found, err := workload.GeneratedFor(gateway, decoys)
	check.Must(t, err)
	check.Same(t, "a decoy is found", found, false)

	for controller, want := range map[string]workload.Service{
		"Envoy Gateway":                  generated("envoy-gateway-system", "envoy-edge-public-0a1b2c3d", envoy("edge")),
		"Envoy Gateway, namespace mode":  generated("edge", "own", envoy("edge"), "uid"),
		"Istio":                          generated("edge", "public-istio", labels{standardLabel: "public"}, "uid"),
		"Cilium, with a shortened label": generated("edge", "cilium-gateway-pub", labels{standardLabel: "pub-1f2e", "io.cilium.gateway/owning-gateway": "pub-1f2e"}, "uid"),
		"NGINX Gateway Fabric":           generated("edge", "public-nginx", labels{standardLabel: "public"}, "uid"),
		"only the standard label":        generated("edge", "any", labels{standardLabel: "public"}),
	} {
		got, _, err := workload.GeneratedFor(gateway, append(decoys[:len(decoys):len(decoys)], want))
		check.Must(t, err)
		check.Same(t, "the Service of "+controller, got.Name, want.Name)
	}
}

func TestTwoServicesOfOneGatewayAreNotGuessedBetween(t *testing.T) {
	gateway := workload.Object{Ref: workload.GatewayRef(workload.Name{Namespace: "edge", Name: "public"}), UID: "uid"}
	first, second := generated("edge", "first", nil, "uid"), generated("edge", "second", nil, "uid")
	_, _, err := workload.GeneratedFor(gateway, []workload.Service{first, second})
	check.Fails(t, err, "edge/first, edge/second")

	first.Type = workload.ClusterIP
	got, _, err := workload.GeneratedFor(gateway, []workload.Service{first, second})
	check.Must(t, err)
	check.Same(t, "the one of type LoadBalancer", got.Name, second.Name)
}

func TestALocationIsReadAsItIsWritten(t *testing.T) {
	for id, want := range map[string]string{
		"shop/web":                      "Service shop/web",
		"gateway/web":                   "Service gateway/web",
		"gateway/edge/shop.example.com": "Gateway edge/shop.example.com",
		"green:ingress/shop/web":        "Ingress shop/web in cluster green",
		"ingress_group/public":          "Ingress group public",
	} {
		location, err := workload.ParseLocation(id, workload.Kinds...)
		check.Must(t, err)
		check.Same(t, id, []string{location.String(), location.ID()}, []string{want, id})
	}
	for _, id := range []string{"ingress/shop/web", "shop/a.b", ":shop/web", "a b:shop/web", "gateway/edge/", "gateway/a/b/c"} {
		_, err := workload.ParseLocation(id, workload.KindGateway)
		check.Same(t, id+" is refused", err != nil, true)
	}
}
