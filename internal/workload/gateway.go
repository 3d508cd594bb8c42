package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// The labels by which a generated Service names its Gateway.
const (
	gatewayLabel        = "gateway.networking.k8s.io/gateway-name"
	envoyNameLabel      = "gateway.envoyproxy.io/owning-gateway-name"
	envoyNamespaceLabel = "gateway.envoyproxy.io/owning-gateway-namespace"
)

// LabelledGateway returns the Gateway that the Service's labels name, if any. Envoy Gateway's labels
// come first, since its Services are in another namespace than the Gateway.
func (s Service) LabelledGateway() Name {
	name := cmp.Or(s.Labels[envoyNameLabel], s.Labels[gatewayLabel])
	if name == "" {
		return Name{}
	}
	return Name{Namespace: cmp.Or(s.Labels[envoyNamespaceLabel], s.Name.Namespace), Name: name}
}

// GeneratedFor returns the Service that a Gateway's controller made for it. It goes by owner reference and then by label.
// It never goes by name, since each controller names and shortens in its own way.
func GeneratedFor(gateway Object, services []Service) (svc Service, found bool, err error) {
	owned := func(s Service) bool { return gateway.UID != "" && slices.Contains(s.Gateways, gateway.UID) }
	// One that has another owner was made for an earlier Gateway of this name.
	labelled := func(s Service) bool { return s.LabelledGateway() == gateway.Ref.Name && len(s.Gateways) == 0 }
	matches := where(services, owned)
	if len(matches) == 0 {
		matches = where(services, labelled)
	}
	matches = prefer(matches, func(s Service) bool { return s.Type == LoadBalancer })
	matches = prefer(matches, func(s Service) bool { return !s.Terminating })
	if len(matches) > 1 {
		return Service{}, false, severalServices(gateway, matches)
	}
	if len(matches) == 0 {
		return Service{}, false, nil
	}
	return matches[0], true, nil
}

func severalServices(gateway Object, services []Service) error {
	names := make([]string, len(services))
	for i, svc := range services {
		names[i] = svc.Name.String()
	}
	return &refusal.Error{
		Summary: "The Gateway has several Services",
		Detail:  fmt.Sprintf("These Services all belong to Gateway %s: %s. The provider does not guess between them.", gateway.Ref.Name, strings.Join(names, ", ")),
		Cure:    "Use service in place of gateway, and name the right one.", Argument: refusal.At("gateway"),
	}
}

func where(services []Service, fits func(Service) bool) []Service {
	var kept []Service
	for _, svc := range services {
		if fits(svc) {
			kept = append(kept, svc)
		}
	}
	return kept
}

// prefer keeps the Services that fit, or all of them if none does.
func prefer(services []Service, fits func(Service) bool) []Service {
	if kept := where(services, fits); len(kept) > 0 {
		return kept
	}
	return services
}
