// Package azure_test tells the Azure stories: the real CLI, API server and
// cloud-provider-azure, against the ARM stand-in.
package azure_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestMain(m *testing.M) { story.Main(m) }

// The addresses that most stories give their resources.
const (
	frontend        = "lbfrontend_azure_frontend.web"
	serviceFrontend = "lbfrontend_azure_service_frontend.web"
	loadBalancer    = "lbfrontend_azure_load_balancer.shared"
)

const ownerTag = "k8s-azure-service"

type world struct {
	*story.Story
	azure *story.Azure
	// public and internal are the IDs of the cluster's load balancers, which need not exist.
	public, internal string
	// subnet is 10.50.1.0/27 and fd00:50::/64, and empty.
	subnet string
}

func newWorld(t *testing.T, options ...story.Option) world {
	t.Helper()
	return newWorldWith(t, story.AzureOptions{}, options...)
}

func newWorldWith(t *testing.T, azureOptions story.AzureOptions, options ...story.Option) world {
	t.Helper()
	s := story.New(t, options...)
	azure := s.Azure(azureOptions)
	return world{s, azure, azure.LoadBalancerID(), azure.InternalLoadBalancerID(), azure.SubnetID(azurecluster.FrontendSubnet)}
}

// publicIP makes an address of the user's own.
func (w world) publicIP(name string) (id, address string) {
	w.T.Helper()
	id = w.azure.Hand.PublicIP(w.azure.Group, name)
	return id, w.azure.Cloud.Address(id)
}

// publicFrontend is a frontend, not yet on any load balancer, with a new address.
func (w world) publicFrontend(name string) arm.Doc {
	w.T.Helper()
	id, _ := w.publicIP(name)
	return arm.PublicFrontend(name, id)
}

// makePublic makes the cluster's public load balancer by hand, with a frontend "other".
func (w world) makePublic() {
	w.T.Helper()
	w.azure.Hand.LoadBalancer(w.azure.Group, w.azure.Name, w.publicFrontend("other"))
}

// makeInternal makes the cluster's internal load balancer by hand, with a
// frontend "other" in the nodes' subnet.
func (w world) makeInternal() {
	w.T.Helper()
	w.azure.Hand.LoadBalancer(w.azure.Group, w.azure.Name+"-internal", arm.PrivateFrontend("other", w.azure.SubnetID(azurecluster.NodeSubnet), ""))
}

// serve makes a Service that asks for no address.
func (w world) serve(name string, ports ...int32) story.AzureService {
	w.T.Helper()
	return w.azure.Serve(kube.LoadBalancer(name, nil, ports...))
}

// serveOn makes a Service from a frontend's service_annotations, and demands that frontend's address.
func (w world) serveOn(attributes cli.Attributes, name string, ports ...int32) story.AzureService {
	w.T.Helper()
	service := w.azure.Serve(kube.LoadBalancer(name, attributes.Under("service_annotations"), ports...), attributes["ip_address"])
	w.azure.RequireServed(service)
	return service
}

func (w world) onPublicIP(publicIPID string) args {
	return args{"load_balancer_id": w.public, "name": "web", "public_ip_address_id": publicIPID}
}

func (w world) inSubnet(name string) args {
	return args{"load_balancer_id": w.internal, "name": name, "subnet_id": w.subnet}
}

func (w world) equal(what string, got, want any) {
	w.T.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.T.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w world) exists(id string) bool { return w.azure.Cloud.Get(id) != nil }

func (w world) tag(id, name string) string {
	value, _ := w.azure.Cloud.Get(id).At("tags")[name].(string)
	return value
}

func (w world) requireFrontends(loadBalancerID string, names ...string) {
	w.T.Helper()
	w.azure.RequireNames(loadBalancerID, arm.Frontends, names...)
}

// terraforms lists the children of one collection that bear the provider's name.
func (w world) terraforms(loadBalancerID string, collection arm.Collection) []arm.Doc {
	return slices.DeleteFunc(w.azure.Cloud.Get(loadBalancerID).Children(collection), func(child arm.Doc) bool {
		return !strings.HasPrefix(child.Name(), "lbfrontend-")
	})
}

// requirePinned demands one pin on each of the named frontends, and no other pin.
func (w world) requirePinned(loadBalancerID string, frontends ...string) {
	w.T.Helper()
	var got, want []string
	for _, pin := range w.terraforms(loadBalancerID, arm.NATRules) {
		got = append(got, pin.Text("properties.frontendIPConfiguration.id"))
	}
	for _, name := range frontends {
		want = append(want, arm.ChildID(loadBalancerID, arm.Frontends, name))
	}
	w.equal("pinned frontends", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// ownRule finds the provider's rule on a frontend port. It is nil when there is none.
func (w world) ownRule(loadBalancerID string, port int) arm.Doc {
	for _, rule := range w.terraforms(loadBalancerID, arm.Rules) {
		if rule.Int("properties.frontendPort") == port {
			return rule
		}
	}
	return nil
}

// entry finds one element of ownership.
func (w world) entry(attributes cli.Attributes, kind, name string) cli.Attributes {
	w.T.Helper()
	for _, entry := range attributes.Items("ownership") {
		if entry["kind"] == kind && entry["name"] == name {
			return entry
		}
	}
	w.T.Fatalf("ownership has no %s %q: %v", kind, name, attributes.Items("ownership"))
	return nil
}

// requireWarning looks through the last step of a run and its final destroy.
func (w world) requireWarning(want story.Want) {
	w.T.Helper()
	if warnings := w.Diagnostics().Warnings(); len(warnings.Where(want.Matches)) == 0 {
		w.T.Fatalf("no warning matches %v among:\n%s", want, warnings)
	}
}

// allow grants the provider the named entries of one kind.
func (w world) allow(kind string, names ...string) {
	for _, name := range names {
		w.Journal.Allow(journal.Selector{Kind: kind, Name: name})
	}
}

// then runs a check that ends the test by itself.
func then(check func()) resource.TestCheckFunc {
	return func(*terraform.State) error {
		check()
		return nil
	}
}

// withState checks the attributes of one resource.
func withState(address string, check func(cli.Attributes)) resource.TestCheckFunc {
	var attributes cli.Attributes
	return resource.ComposeTestCheckFunc(story.Capture(address, &attributes), then(func() { check(attributes) }))
}

// naming wants a diagnostic that has all these texts, in this order and in any letter case.
func naming(texts ...string) story.Want {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return story.Want{Text: "(?i)" + strings.Join(quoted, ".*")}
}

// on is naming for a diagnostic on one attribute.
func on(attribute string, texts ...string) story.Want {
	return story.Want{Attribute: attribute, Text: naming(texts...).Text}
}

// refused plans and, if the plan passes, applies: for refusals that may come at either.
func refused(workspace *story.Workspace, wants ...story.Want) story.Result {
	result := workspace.Plan()
	if result.Err == nil {
		result = workspace.ApplySaved()
	}
	return result.Refused(wants...)
}

func does(address, action string) map[string]string { return map[string]string{address: action} }

var providerWrite = arm.Match{Actor: journal.Provider, Writes: true}

// requirePorts demands exactly these rules of the provider's, each on that address.
func (w world) requirePorts(loadBalancerID string, want map[int]string) {
	w.T.Helper()
	got := map[int]string{}
	for _, rule := range w.terraforms(loadBalancerID, arm.Rules) {
		got[rule.Int("properties.frontendPort")] = w.azure.FrontendAddress(rule.Text("properties.frontendIPConfiguration.id"))
	}
	w.equal("the addresses of the ports", got, want)
}

// addressOf is the address of a public IP, by its name.
func (w world) addressOf(name string) string {
	return w.azure.Cloud.Address(arm.ID(w.azure.Group, arm.PublicIPAddresses, name))
}
