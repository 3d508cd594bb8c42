package azure_test

import (
	"maps"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const (
	dnsLabelAnnotation = "service.beta.kubernetes.io/azure-dns-label-name"
	prefixAnnotation   = "service.beta.kubernetes.io/azure-pip-prefix-id"
	dnsLabelTag        = "k8s-azure-dns-label-service"
)

// retainFrom serves a Service with a chart's annotations, and retains its address.
func (w world) retainFrom(name string, chart map[string]string) (story.AzureService, *story.Workspace) {
	w.T.Helper()
	service := w.azure.Serve(kube.LoadBalancer(name, chart))
	for _, ip := range w.azure.Cloud.List(w.azure.Group, arm.PublicIPAddresses) {
		if w.azure.Cloud.Address(ip.ID()) == service.Address {
			service.PublicIPID = ip.ID()
		}
	}
	w.azure.AllowUntagging(service.PublicIPID)
	workspace := w.Workspace().Config(block(serviceFrontend, args{"resource_group_name": w.azure.Group, "service": name, "retain": "address"}))
	workspace.Apply().OK()
	return service, workspace
}

// merged is a chart's annotations with a resource's service_annotations.
func merged(chart map[string]string, workspace *story.Workspace) map[string]string {
	annotations := maps.Clone(chart)
	maps.Copy(annotations, workspace.State()[serviceFrontend].Under("service_annotations"))
	return annotations
}

func TestASuccessorOfAnotherNameGetsTheAddressAndItsDNSLabel(t *testing.T) {
	w := newWorld(t)
	chart := map[string]string{dnsLabelAnnotation: "shop"}
	old, workspace := w.retainFrom("old/nginx", chart)
	w.equal("the tag", w.tag(old.PublicIPID, dnsLabelTag), "")

	// An address that was retained with the tag left on shows as drift.
	w.azure.Hand.Edit(old.PublicIPID, func(ip arm.Doc) { ip.SetTag(dnsLabelTag, old.Name) })
	workspace.Apply().Does(does(serviceFrontend, "update"))

	w.azure.Delete(old)
	w.azure.RequireServed(w.azure.Serve(kube.LoadBalancer("new/traefik", merged(chart, workspace)), old.Address))
	w.equal("the label", w.azure.Cloud.Get(old.PublicIPID).Text("properties.dnsSettings.domainNameLabel"), "shop")
}

func TestAChartThatKeepsItsPrefixGetsTheRetainedAddress(t *testing.T) {
	w := newWorld(t)
	chart := map[string]string{prefixAnnotation: w.azure.Hand.Prefix(w.azure.Group, "block")}
	old, workspace := w.retainFrom("shop/web", chart)
	w.azure.Delete(old)
	w.azure.RequireServed(w.azure.Serve(kube.LoadBalancer(old.Name, merged(chart, workspace)), old.Address))
	workspace.Plan().Empty().Quiet()
}

func TestAnAnnotationThatOutranksTheAddressIsNamed(t *testing.T) {
	w := newWorld(t)
	old, workspace := w.retainFrom("shop/web", nil)
	w.azure.Delete(old)
	chart := map[string]string{prefixAnnotation: w.azure.Hand.Prefix(w.azure.Group, "block")}
	w.azure.Serve(kube.LoadBalancer(old.Name, merged(chart, workspace)))
	workspace.Plan().Does(nil).Warned(naming("has left", "Remove", prefixAnnotation))
}

func TestASavedPlanDoesNotRetainAnAddressThatItDidNotShow(t *testing.T) {
	w := newWorld(t)
	old := w.azure.Serve(kube.LoadBalancer("shop/web", nil))
	config := func(retain string) string {
		return block(serviceFrontend, args{"resource_group_name": w.azure.Group, "service": old.Name, "retain": retain})
	}
	workspace := w.Workspace().Config(config("none"))
	workspace.Apply().OK()
	workspace.Config(config("address")).Plan().Does(does(serviceFrontend, "update"))

	w.azure.Delete(old)
	moved := w.azure.Serve(kube.LoadBalancer(old.Name, nil))
	workspace.ApplySaved().Refused(naming("has moved since the plan", moved.Address))
}
