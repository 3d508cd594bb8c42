package handover_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

const (
	gateway        = "edge/public"
	gatewayAddress = "lbfrontend_service_address.edge"
)

var withGateway = fmt.Sprintf("nginx = { service = %q }\nenvoy = { gateway = %q }", nginx, gateway)

func addressOfGateway(address string, more string) string {
	return fmt.Sprintf("resource \"lbfrontend_service_address\" \"edge\" {\ngateway = %q\naddresses = [%q]\n%s\n}\n", gateway, address, more)
}

// installGateway starts Envoy Gateway, and returns the Service of a new Gateway once that is served.
func installGateway(s *story.Story) (service string) {
	s.T.Helper()
	s.EnvoyGateway()
	service = s.CreateGateway(gateway)
	s.Must(s.Cluster.SetPodsRunning(s.T.Context(), service, true))
	s.WaitServed(service)
	return service
}

// recreate deletes a Gateway's Service. Envoy Gateway makes it again only when the Gateway changes.
func recreate(s *story.Story, service string) {
	s.T.Helper()
	old := s.Service(service).UID
	s.Must(s.Cluster.DeleteService(s.T.Context(), service))
	attempt := 0
	s.Eventually("a new Service", func() error {
		if again, err := s.Cluster.Service(s.T.Context(), service); err == nil && again.UID != old {
			return nil
		} else if err == nil {
			return errors.New("the old one is there")
		}
		attempt++
		s.Must(s.Cluster.UpdateGateway(s.T.Context(), gateway, func(object *unstructured.Unstructured) {
			s.Must(unstructured.SetNestedField(object.Object, strconv.Itoa(attempt), "spec", "infrastructure", "labels", "attempt"))
		}))
		return errors.New("there is none")
	})
}

func TestAGatewayKeepsItsAddressOnMetalLB(t *testing.T) {
	const address = "192.168.2.15"
	s := story.New(t)
	s.MetalLB(pool)
	service := installGateway(s)
	w := s.Workspace().Config(addressOfGateway(address, ""))
	w.Apply().Quiet()
	check.Same(t, "the status", kube.Served(s.Service(service)), []string{address})

	recreate(s, service)
	s.WaitServed(service, address)
	w.Plan().Empty()

	importBlock := fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", gatewayAddress, "gateway/"+gateway)
	s.Workspace().Config(addressOfGateway(address, "") + importBlock).Plan().Does(map[string]string{gatewayAddress: "import"})

	w.Destroy().Quiet()
	recreate(s, service)
	s.WaitServed(service, address)
}

func TestAGatewayKeepsItsAddressOnAzure(t *testing.T) {
	const frontend = "lbfrontend_azure_service_frontend.edge"
	z := onAzure(t, story.AzureOptions{})
	service := installGateway(z.Story)
	z.blue.AllowUntagging(z.blue.PublicIPID(z.Service(service)))
	z.address = kube.Served(z.Service(service))[0]
	z.w.Config(addressOfGateway(z.address, "")).Plan().OK().Warned(saying(`does not protect the public IP.*retain = "address"`))
	found := fmt.Sprintf("resource_group_name = %q\ngateway = %q\n", z.blue.Group, gateway)
	retained := "resource \"lbfrontend_azure_service_frontend\" \"edge\" {\n" + found + "retain = \"address\"\n}\n"
	z.w.Config(retained + "data \"lbfrontend_azure_frontend\" \"edge\" {\n" + found + "}\n" + fmt.Sprintf(
		"resource \"lbfrontend_service_address\" \"edge\" {\ngateway = %q\naddresses = [%s.retained_ip_address]\n}\n", gateway, frontend)).Apply().OK()
	check.Same(t, "the data source's address", z.w.State()["data.lbfrontend_azure_frontend.edge"]["ip_address"], z.address)

	recreate(z.Story, service)
	z.WaitServed(service, z.address)
	z.answers(service)
	z.w.Plan().Empty()

	importBlock := fmt.Sprintf("import {\nto = %s\nid = \"%s/gateway/%s\"\n}\n", frontend, z.blue.Group, gateway)
	z.Workspace().Config(retained + importBlock).Plan().Does(map[string]string{frontend: "import"})

	z.Cluster.Proxy.Refuse()
	z.w.Config(z.Provider(story.Without("kubernetes")) + retained).Plan("-target=" + frontend).Does(nil)
	z.Must(z.Cluster.Proxy.Accept())
}

func TestAGatewaysStatusIsNoProof(t *testing.T) {
	const echoed = "192.168.2.16"
	s := story.New(t)
	s.MetalLB(pool)
	service := installGateway(s)
	setSpecAddress(s, service, echoed)
	s.Eventually("the Gateway's status to show "+echoed, func() error {
		object, err := s.Cluster.Gateway(t.Context(), gateway)
		if shown, _, _ := unstructured.NestedSlice(object.Object, "status", "addresses"); err == nil && !strings.Contains(fmt.Sprint(shown), echoed) {
			return fmt.Errorf("it shows %v", shown)
		}
		return err
	})
	check.Same(t, "the Service has it", slices.Contains(kube.Served(s.Service(service)), echoed), false)
	s.Workspace().Config(addressOfGateway(echoed, "mode = \"verify\"\ntimeouts { create = \"5s\" }")).Apply().Refused(saying("Gateway's status shows " + echoed + ", but its Service does not"))
	s.Workspace().Config(addressOfGateway("192.168.2.17", "")).Plan().OK().Warned(saying("also names another address.*" + echoed))
}

// setSpecAddress sets the Gateway's spec.addresses, which Envoy Gateway copies to spec.externalIPs.
func setSpecAddress(s *story.Story, service, address string) {
	s.T.Helper()
	s.Must(s.Cluster.UpdateGateway(s.T.Context(), gateway, func(object *unstructured.Unstructured) {
		s.Must(unstructured.SetNestedSlice(object.Object, []any{map[string]any{"type": "IPAddress", "value": address}}, "spec", "addresses"))
	}))
	s.Eventually("the Service's spec.externalIPs", func() error {
		if external := s.Service(service).Spec.ExternalIPs; !slices.Contains(external, address) {
			return fmt.Errorf("they are %v", external)
		}
		return nil
	})
}

func TestAGatewayThatCannotTakeOrLeaveTheAddressIsRefusedFirst(t *testing.T) {
	w := onMetalLB(t)
	w.candidates = withGateway
	service := installGateway(w.Story)
	annotate := func(count int) {
		annotations := map[string]string{}
		for i := range count {
			annotations[fmt.Sprint("example.com/note-", i)] = "yes"
		}
		w.Must(w.Cluster.UpdateGateway(t.Context(), gateway, func(object *unstructured.Unstructured) {
			w.Must(unstructured.SetNestedStringMap(object.Object, annotations, "spec", "infrastructure", "annotations"))
		}))
	}
	annotate(16)
	w.refuses("envoy", saying("too many annotations.*would have 17"))
	annotate(15)
	w.moves("envoy", nginx, service)

	setSpecAddress(w.Story, service, w.address)
	w.refuses("nginx", saying("idle candidate keeps the address.*spec.addresses"))
}

func TestAnAddressMovesFromAServiceToAGatewayAndBack(t *testing.T) {
	t.Parallel()
	t.Run("on MetalLB", func(t *testing.T) {
		w := onMetalLB(t)
		w.candidates = withGateway
		service := installGateway(w.Story)
		w.moves("envoy", nginx, service, withProbe)
		w.moves("nginx", service, nginx, withProbe)
	})
	t.Run("on Azure", func(t *testing.T) {
		z := onAzure(t, story.AzureOptions{})
		z.address, z.candidates = serve(z.Story, z.blue, kube.LoadBalancer(nginx, nil)).Address, withGateway
		service := installGateway(z.Story)
		z.blue.AllowUntagging(z.blue.PublicIPID(z.Service(service)))
		z.moves("envoy", nginx, service, withProbe)
		z.moves("nginx", service, nginx, withProbe)
	})
}

// The test acts out Istio, which copies a Gateway's own annotations to its Service only while spec.infrastructure has none.
func TestTheFirstInfrastructureAnnotationKeepsWhatIstioHadCopied(t *testing.T) {
	const address, service = "192.168.2.15", "edge/public-istio"
	s := story.New(t)
	s.MetalLB(pool)
	s.Must(envoy.InstallGatewayAPI(t.Context(), s.Cluster))
	object := kube.Gateway(gateway, "istio")
	object.SetAnnotations(map[string]string{azurecluster.InternalAnnotation: "true", corev1.LastAppliedConfigAnnotation: "{}"})
	created, err := s.Cluster.CreateGateway(t.Context(), object)
	s.Must(err)
	generated := kube.LoadBalancer(service, map[string]string{azurecluster.InternalAnnotation: "true"})
	generated.OwnerReferences = []metav1.OwnerReference{{APIVersion: created.GetAPIVersion(), Kind: "Gateway", Name: created.GetName(), UID: created.GetUID()}}
	install(s, generated)

	var everLost atomic.Bool
	stop := loop.Start(s.Cluster, func(ctx context.Context, _ []corev1.Service) error {
		live, err := s.Cluster.Gateway(ctx, gateway)
		if err != nil {
			return err
		}
		infrastructure, _, _ := unstructured.NestedStringMap(live.Object, "spec", "infrastructure", "annotations")
		if len(infrastructure) == 0 {
			return nil
		}
		everLost.CompareAndSwap(false, infrastructure[azurecluster.InternalAnnotation] != "true")
		return s.Cluster.UpdateService(ctx, service, func(svc *corev1.Service) { maps.Copy(svc.Annotations, infrastructure) })
	}, created.GroupVersionKind().GroupVersion().WithResource("gateways"))
	defer stop()

	w := s.Workspace()
	w.Config(addressOfGateway(address, "")).Apply().OK().Warned(saying("annotations are copied.*" + azurecluster.InternalAnnotation))
	w.Config(addressOfGateway("192.168.2.16", "")).Apply().OK()
	w.Destroy().OK()
	live, err := s.Cluster.Gateway(t.Context(), gateway)
	s.Must(err)
	infrastructure, _, _ := unstructured.NestedStringMap(live.Object, "spec", "infrastructure", "annotations")
	check.Same(t, "the annotations", infrastructure, map[string]string{azurecluster.InternalAnnotation: "true", metalLBKey: "192.168.2.16"})
	check.Same(t, "the copied annotation was lost for a moment", everLost.Load(), false)
}
