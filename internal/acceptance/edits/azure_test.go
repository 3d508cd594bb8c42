package edits_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/edits"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var (
	// An ignore rule with no name would match the declared rules too, and keep most sequences from their destroy.
	azureAlways = []string{"public_ip_address_id", "subnet_id", "private_ip_address", "retain", "name", "frontends", "unmanaged"}

	azureFrontend        = edits.Subject{Type: "lbfrontend_azure_frontend", Most: 3, Always: azureAlways}
	azureLoadBalancer    = edits.Subject{Type: "lbfrontend_azure_load_balancer", Most: 1, Always: azureAlways}
	azureServiceFrontend = edits.Subject{Type: "lbfrontend_azure_service_frontend", Most: 2, Always: []string{"service", "retain"}}
	sweep                = edits.Subject{Type: "lbfrontend_orphan_sweep", Most: 1, Always: []string{"azure"}}
	gate                 = edits.Subject{Type: "lbfrontend_teardown_gate", Most: 1, Always: []string{"azure"}}
)

// azureWorld has the real controller, and Services that come and go on the declared addresses.
type azureWorld struct {
	*story.Story
	azure *story.Azure
	words edits.Words
	// standing Services stay until the end, and visitors come and go.
	standing, visitors []story.AzureService
	visits             int
}

func newAzure(s *story.Story) *azureWorld {
	w := &azureWorld{Story: s, azure: s.Azure(story.AzureOptions{})}
	w.words = commonWords(edits.Words{
		"resource_group_name": quoted(w.azure.Group), "location": quoted(arm.Location), "sku": quoted("Standard"),
		"name": quoted("web", "api", "dns", "mail", "chat", "shop"), "frontends.key": {"a", "b", "c", "d", "e"}, "backend_pools": quoted("blue", "green", "grey", "red", "pink"),
		"retain": quoted("frontend", "address", "none"), "pin_port": {"65534", "60000"},
		"public_ip_address_id": never, "public_ip_prefix_id": never, "subnet_id": never, "private_ip_address": never, "private_ip_address_version": never, "zones": never,

		"rules.key": {"ssh", "api", "dns", "git"}, "rules.protocol": quoted("Tcp", "Udp"), "backend_port": {"22", "53", "443", "2222", "5432", "6443", "8080", "9090"},
		"frontend_port": {"22", "53", "443", "2222", "5432", "6443", "8080", "9090"},
		"backend_pool":  never, "backend_address_pool_id": never,
		"idle_timeout_in_minutes": {"4", "15"}, "load_distribution": quoted("Default", "SourceIP"),
		"probe.protocol": quoted("Tcp"), "probe.port": {"22", "8080"}, "request_path": never,
		"interval_in_seconds": {"5", "15"}, "number_of_probes": {"1", "2"}, "probe_threshold": {"1", "2"},
	})
	return w
}

func (w *azureWorld) withPrivateAddresses() *azureWorld {
	w.azure.Rights.Grant(w.azure.SubnetID(azurecluster.FrontendSubnet))
	maps.Copy(w.words, edits.Words{
		"subnet_id": quoted(w.azure.SubnetID(azurecluster.FrontendSubnet)), "private_ip_address_version": quoted("IPv4"), "zones": quoted("1", "2", "3"),
		// With null, the provider chooses.
		"private_ip_address": append(quoted("10.50.1.21", "10.50.1.22", "10.50.1.23", "10.50.1.24", "10.50.1.25", "10.50.1.26"), "null"),
	})
	return w
}

func (w *azureWorld) withPublicAddresses() *azureWorld {
	w.words["public_ip_address_id"] = nil
	for i := range 9 {
		w.words["public_ip_address_id"] = append(w.words["public_ip_address_id"], strconv.Quote(w.azure.Hand.PublicIP(w.azure.Group, fmt.Sprint("ip", i))))
	}
	return w
}

// onTheClusters puts frontends on the controller's load balancer, which a standing Service makes.
func (w *azureWorld) onTheClusters(id string, annotations map[string]string) *azureWorld {
	w.standing = append(w.standing, w.azure.Serve(kube.LoadBalancer("default/standing", annotations)))
	// The provider's frontends must not be the last, whose address a destroy cannot free.
	w.azure.Hand.Edit(id, func(lb arm.Doc) {
		lb.Add(arm.Rules, arm.Rule("hand-made", arm.ChildID(id, arm.Frontends, w.standing[0].Prefix), 81))
	})
	w.words["load_balancer_id"], w.words["backend_pool"] = quoted(id), quoted(w.azure.Name)
	return w
}

func (w *azureWorld) onOurOwn(name string) *azureWorld {
	w.words[azureLoadBalancer.Type+".name"] = quoted(name)
	w.words["load_balancer_id"] = []string{"local." + azureLoadBalancer.Type + "[0].id"}
	return w
}

func privateAzure(s *story.Story) world {
	w := newAzure(s).withPrivateAddresses()
	return w.onTheClusters(w.azure.InternalLoadBalancerID(), map[string]string{azurecluster.InternalAnnotation: "true"})
}

func publicAzure(s *story.Story) world {
	w := newAzure(s).withPublicAddresses()
	return w.onTheClusters(w.azure.LoadBalancerID(), nil)
}

func privateAzureOfOurOwn(s *story.Story) world {
	return newAzure(s).withPrivateAddresses().onOurOwn("kubernetes-internal")
}

func publicAzureOfOurOwn(s *story.Story) world {
	return newAzure(s).withPublicAddresses().onOurOwn("kubernetes")
}

func azureWithServices(s *story.Story) world {
	w := newAzure(s)
	w.azure.Hand.Group("empty")
	for i := range 5 {
		name, annotations := fmt.Sprint("default/standing-", i), map[string]string{azurecluster.InternalAnnotation: strconv.FormatBool(i%2 == 0)}
		service := w.azure.Serve(kube.LoadBalancer(name, annotations))
		w.azure.AllowUntagging(service.PublicIPID)
		w.standing, w.words["service"] = append(w.standing, service), append(w.words["service"], strconv.Quote(name))
	}
	maps.Copy(w.words, edits.Words{
		"ip_family": quoted("IPv4"), "aws": never, "azure.cluster_name": quoted(w.azure.Name), "cluster_deleted": never,
		// A gate that is replaced or renamed waits for the Services, as it should. So its group has none.
		gate.Type + ".azure.resource_group_name": quoted("empty"),
	})
	return w
}

func (w *azureWorld) Words() edits.Words { return w.words }

func (w *azureWorld) Served() (ports []port) {
	for _, lb := range w.azure.Cloud.List(w.azure.Group, arm.LoadBalancers) {
		for _, rule := range slices.Concat(lb.Children(arm.Rules), lb.Children(arm.NATRules)) {
			ports = append(ports, port{
				address: w.azure.FrontendAddress(rule.Text("properties.frontendIPConfiguration.id")),
				what:    fmt.Sprint(rule.Text("properties.protocol"), " ", rule.Int("properties.frontendPort")),
			})
		}
	}
	return ports
}

// token finds the part of a pin's or a rule's name that its resource stores.
var token = regexp.MustCompile(`^lbfrontend-(?:pin-)?((?:lb)?[0-9a-f]{10})`)

func (w *azureWorld) Made() (made []string) {
	byProvider := map[string]bool{}
	for _, change := range w.Journal.Requests().By(journal.Provider).Changes() {
		byProvider[change.Key.Name] = byProvider[change.Key.Name] || change.Before == nil
	}
	for _, lb := range w.azure.Cloud.List(w.azure.Group, arm.LoadBalancers) {
		for _, name := range lb.Names(arm.Frontends) {
			if byProvider[name] {
				made = append(made, strconv.Quote(name))
			}
		}
		for _, name := range slices.Concat(lb.Names(arm.Rules), lb.Names(arm.NATRules), lb.Names(arm.Probes)) {
			if match := token.FindStringSubmatch(name); match != nil {
				made = append(made, match[1])
			}
		}
	}
	return made
}

func (w *azureWorld) Stir(state cli.State, random *rand.Rand) {
	if len(w.visitors) > random.IntN(3) {
		w.azure.Delete(w.visitors[0])
		w.visitors = w.visitors[1:]
		return
	}
	var offers []cli.Attributes
	for _, address := range slices.Sorted(maps.Keys(state)) {
		for _, name := range slices.Sorted(maps.Keys(state[address])) {
			prefix, found := strings.CutSuffix(name, "service_annotations.%")
			if found && w.serves(state[address][prefix+"id"]) {
				offers = append(offers, state[address].Under(prefix+"service_annotations"))
			}
		}
	}
	if len(offers) > 0 {
		w.visits++
		service := kube.LoadBalancer(fmt.Sprint("default/visitor-", w.visits), pick(random, offers), int32(10000+w.visits))
		w.visitors = append(w.visitors, w.azure.Serve(service))
	}
}

// serves reports whether a frontend is there. The state may be older than a controller's removal.
func (w *azureWorld) serves(frontendID string) bool {
	return frontendID != "" && w.azure.Cloud.Get(frontendID) != nil
}

func (w *azureWorld) Clear() {
	for _, service := range w.visitors {
		w.azure.Delete(service)
	}
}
