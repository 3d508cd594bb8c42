package gcpcluster

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// Flavour is one of the four kinds of load balancer that Google's controllers make for a Service.
type Flavour struct {
	Profile  Profile
	Internal bool
}

// Flavours lists them all.
var Flavours = []Flavour{{SelfManaged, false}, {SelfManaged, true}, {GKE, false}, {GKE, true}}

func (f Flavour) String() string {
	if f.Internal {
		return string(f.Profile) + " internal"
	}
	return string(f.Profile) + " external"
}

// Service returns a Service of the flavour, with more annotations and the ports.
func (f Flavour) Service(name string, annotations map[string]string, ports ...int32) *corev1.Service {
	all := map[string]string{}
	if f.Internal {
		all[TypeAnnotation] = "Internal"
	} else if f.Profile == GKE {
		all[BackendServiceAnnotation] = "enabled"
	}
	maps.Copy(all, annotations)
	return kube.LoadBalancer(name, all, ports...)
}

// Address returns an Address that fits a Service of the flavour.
func (f Flavour) Address() gcpapi.Object {
	if f.Internal {
		return gcpapi.Object{AddressType: "INTERNAL", Subnetwork: NodeSubnet.Link()}
	}
	return gcpapi.Object{}
}

// IsRuleOf reports whether a controller made the rule for the Service. It goes by the Service's UID, or by the controller's own annotations.
func IsRuleOf(rule gcpapi.Object, service *corev1.Service) bool {
	if strings.HasPrefix(rule.Name, ("a" + strings.ReplaceAll(string(service.UID), "-", ""))[:32]) {
		return true
	}
	for key, value := range service.Annotations {
		if strings.Contains(key, "forwarding-rule") && value == rule.Name {
			return true
		}
	}
	return false
}
