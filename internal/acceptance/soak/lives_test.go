package soak_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var (
	azureLives = []life{
		{name: "azure_frontend", start: chosenAddressLife, sample: sample{kill, "create"}},
		{name: "azure_frontend_adopted", start: adoptedFrontendLife},
		{name: "azure_service_frontend", start: serviceFrontendLife, sample: sample{kill, "create"}},
		{name: "azure_load_balancer", start: azureLoadBalancerLife},
		{name: "azure_orphan_sweep", start: azureSweepLife},
	}
	awsLives = []life{
		{name: "aws_load_balancer", start: awsLoadBalancerLife, sample: sample{interrupt, "create"}},
		{name: "aws_load_balancer_adopted", start: adoptedLoadBalancerLife},
		{name: "aws_binding", start: bindingLife},
		{name: "aws_orphan_sweep", start: awsSweepLife},
	}
	clusterLives = []life{{name: "service_address", start: serviceAddressLife, sample: sample{interrupt, "destroy"}}}
)

func cutAzure(t *testing.T, c *cutter, options ...story.Option) azureWorld {
	z := newAzureWorld(story.New(t, options...))
	z.Cloud.BeforeEach(azureProviderWrite, c.onWrite)
	return z
}

func cutAWS(t *testing.T, c *cutter, options ...story.Option) awsWorld {
	a := awsWorld{story.NewAWS(t, options...)}
	a.beforeEachWrite(c.onWrite)
	return a
}

func (z azureWorld) requireClaim(loadBalancerID, address string, c claim) {
	z.T.Helper()
	_, err := z.verifyClaim(loadBalancerID, address, c)
	z.Must(err)
}

func chosenAddressLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	const address = "lbfrontend_azure_frontend.web"
	z := cutAzure(t, c, story.NoCluster)
	id := z.Hand.LoadBalancer(z.Group, z.Name+"-internal", arm.PrivateFrontend("by-hand", z.SubnetID(azurecluster.NodeSubnet), ""))
	z.Hand.Add(id, arm.Pools, arm.Pool("nodes"))
	declare := func(name string, c claim) stage {
		return stage{
			name: name, config: block(address, z.declareFrontend("web", id, c, z.inSubnet(azurecluster.FrontendSubnet)).arguments...),
			check: func(state cli.State) {
				z.RequireNames(id, arm.Frontends, "by-hand", "web")
				z.requireClaim(id, state[address]["ip_address"], c)
			},
		}
	}
	return z.Story, []stage{
		declare("create", claim{retain: "frontend", ports: []int{22}}),
		declare("update", claim{retain: "address", ports: []int{23, 25}}),
		{name: "destroy", check: func(cli.State) { z.RequireNames(id, arm.Frontends, "by-hand") }},
	}
}

// retainingLife retains a Service's own address, hands it back, retains it without a pin, and lets go.
func retainingLife(z azureWorld, declare func(service story.AzureService, retain string) string) []stage {
	z.makePublic()
	var service story.AzureService
	retain := func(name, retain string) stage {
		return stage{
			name: name, before: func() string { return declare(service, retain) },
			check: func(cli.State) {
				z.requireClaim(z.LoadBalancerID(), service.Address, claim{retain: retain})
				check.Same(z.T, "the address is the controller's", z.Cloud.Get(service.PublicIPID).Text("tags.k8s-azure-service") != "", retain == "none")
				z.RequireServed(service)
			},
		}
	}
	create := retain("create", "frontend")
	create.before = func() string {
		service = z.Azure.Serve(kube.LoadBalancer("default/web", nil))
		z.AllowUntagging(service.PublicIPID)
		return declare(service, "frontend")
	}
	return []stage{create, retain("hand back", "none"), retain("retain the address", "address"), retain("pin", "frontend"), {
		name: "destroy", check: func(cli.State) {
			z.RequireServed(service)
			z.Delete(service)
			check.Same(z.T, "the retained address", z.Cloud.Address(service.PublicIPID), service.Address)
		},
	}}
}

func adoptedFrontendLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	z := cutAzure(t, c)
	return z.Story, retainingLife(z, func(service story.AzureService, retain string) string {
		return block("lbfrontend_azure_frontend.web",
			z.declareFrontend("web", z.LoadBalancerID(), claim{retain: retain}, is("public_ip_address_id", service.PublicIPID)).arguments...)
	})
}

func serviceFrontendLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	z := cutAzure(t, c)
	return z.Story, retainingLife(z, func(service story.AzureService, retain string) string {
		return block("lbfrontend_azure_service_frontend.web", z.inGroup(), is("service", service.Name), is("retain", retain))
	})
}

func azureLoadBalancerLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	const address = "lbfrontend_azure_load_balancer.internal"
	z := cutAzure(t, c, story.NoCluster)
	id, pinned := z.InternalLoadBalancerID(), claim{retain: "frontend", ports: []int{22}}
	declare := func(name string, keys ...string) stage {
		var frontends []string
		for _, key := range keys {
			frontends = append(frontends, object(key, append(pinned.arguments(is("backend_pool", "nodes")), z.inSubnet(azurecluster.FrontendSubnet))...))
		}
		return stage{
			name: name,
			config: block(address, is("name", z.Name+"-internal"), z.inGroup(), is("location", arm.Location),
				`backend_pools = ["nodes"]`, object("tags", is(name, "yes")), object("frontends", frontends...)),
			check: func(state cli.State) {
				z.RequireNames(id, arm.Frontends, keys...)
				check.Same(t, "tags", z.Cloud.Get(id).At("tags"), arm.Doc{name: "yes"})
				for _, key := range keys {
					z.requireClaim(id, state[address]["frontends."+key+".ip_address"], pinned)
				}
			},
		}
	}
	return z.Story, []stage{
		declare("create", "web", "old"), declare("update", "web", "new"),
		{name: "destroy", check: func(cli.State) { check.Same(t, "the load balancer", z.Cloud.Get(id), nil) }},
	}
}

// sweepLife creates a sweep, has abandon leave orphans, and sweeps them.
func sweepLife(arguments []string, abandon, check func()) []stage {
	config := block("lbfrontend_orphan_sweep.all", arguments...)
	return []stage{
		{name: "create", config: config, check: func(cli.State) { abandon() }},
		{name: "sweep", config: config, check: func(cli.State) { check() }},
	}
}

func azureSweepLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	z := cutAzure(t, c)
	live := z.Azure.Serve(kube.LoadBalancer("default/live", nil))
	return z.Story, sweepLife([]string{z.scope(), "delete_addresses = true"}, func() {
		public := z.Azure.Serve(kube.LoadBalancer("default/public", nil))
		internal := z.Azure.Serve(kube.LoadBalancer("default/internal", map[string]string{azurecluster.InternalAnnotation: "true"}))
		z.Abandon(public)
		z.Abandon(internal)
		z.Journal.Allow(journal.Selector{Object: public.PublicIPID}, journal.Selector{Object: z.InternalLoadBalancerID()})
	}, func() {
		z.RequireNames(z.LoadBalancerID(), arm.Frontends, live.Prefix)
		z.RequireNames(z.InternalLoadBalancerID(), arm.Frontends)
		check.Same(t, "public IPs", len(z.Cloud.List(z.Group, arm.PublicIPAddresses)), 1)
		z.RequireServed(live)
		z.Must(z.Controller.Restart())
	})
}

func awsSweepLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	a := cutAWS(t, c)
	controller := a.StartCloudProvider()
	live := a.ServeNLB(nlbService("default/live", nil, 80))
	return a.Story, sweepLife([]string{a.scope()}, func() {
		dead := a.ServeNLB(nlbService("default/dead", nil, 80))
		controller.Kill()
		a.AbandonService("default/dead")
		a.Journal.ServiceGone(journal.Selector{Object: "*" + dead.Name + "*"}, journal.Selector{Object: "*k8s-default-dead-*"}, journal.Selector{Name: "*=" + dead.Name + "*"})
	}, func() {
		account := a.Cloud.Account()
		check.Same(t, "load balancers and target groups", []int{len(account.LoadBalancers), len(account.TargetGroups)}, []int{1, 1})
		a.NLB(live.ARN)
		a.Must(controller.Restart())
	})
}

func (a awsWorld) loadBalancerStage(name string, ips map[string]string, more ...string) stage {
	const address = "lbfrontend_aws_load_balancer.edge"
	tag := "label-" + name
	return stage{
		name: name, config: block(address, append(more, is("name", "edge"), subnetMappings(ips), object("tags", is(tag, "yes")), "allow_zone_outage = true")...),
		check: func(state cli.State) {
			arn := state[address]["arn"]
			check.Same(a.T, "load balancers", len(a.Cloud.Account().LoadBalancers), 1)
			check.Same(a.T, "addresses", a.Cloud.Account().PublicIPs(arn), ips)
			a.Must(wantTags(a.NLB(arn).Tags, map[string]string{tag: "yes"}))
		},
	}
}

func awsLoadBalancerLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	a := cutAWS(t, c, story.NoCluster)
	fresh := func() string { return a.Cloud.AllocateAddress("").PublicIP }
	staying := fresh()
	return a.Story, []stage{
		a.loadBalancerStage("create", map[string]string{a.Public[0]: fresh(), a.Public[1]: staying}),
		a.loadBalancerStage("update", map[string]string{a.Public[0]: fresh(), a.Public[1]: staying, a.Public[2]: fresh()}),
		{name: "destroy", check: func(cli.State) { check.Same(t, "load balancers", len(a.Cloud.Account().LoadBalancers), 0) }},
	}
}

func adoptedLoadBalancerLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	a := cutAWS(t, c)
	a.StartCloudProvider()
	lb, ips := a.serveOnElasticIP("default/web")
	return a.Story, []stage{
		a.loadBalancerStage("create", ips), a.loadBalancerStage("update", ips),
		{name: "destroy", check: func(cli.State) {
			check.Same(t, "tags", a.NLB(lb.ARN).Tags, lb.Tags)
			a.Must(a.served(a.Service("default/web")))
		}},
	}
}

func bindingLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	a := cutAWS(t, c)
	a.StartController()
	a.OpenNodes()
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}}, 22)
	require := func(ports []int, bindings int) {
		account := a.Cloud.Account()
		check.Same(t, "ports", slices.Sorted(maps.Keys(account.ListenersOf(lb.ARN))), ports)
		check.Same(t, "target groups", len(account.TargetGroups), len(ports))
		check.Same(t, "TargetGroupBindings", len(a.Bindings()), bindings)
	}
	declare := func(name, service string, more ...string) stage {
		backend := kube.LoadBalancer(service, nil, 8080)
		backend.Spec.Type = corev1.ServiceTypeClusterIP
		a.CreateService(backend)
		return stage{
			name: name,
			config: block("lbfrontend_aws_binding.api", append(more,
				is("load_balancer_arn", lb.ARN), "port = 443", is("service", service), "service_port = 8080", object("tags", is("label-"+name, "yes")))...),
			check: func(state cli.State) {
				require([]int{22, 443}, 1)
				a.Eventually("port 443 to lead to "+service, func() error {
					group, err := a.Cloud.Account().TargetGroup(state["lbfrontend_aws_binding.api"]["target_group_arn"])
					if err == nil && !slices.Equal(group.Targets, []awsapi.Target{{ID: a.PodIP(service), Port: 8080}}) {
						return fmt.Errorf("it leads to %v", group.Targets)
					}
					return err
				})
				a.Reachable(lb.ARN, 443, service)
			},
		}
	}
	return a.Story, []stage{
		declare("create", "web/api"), declare("update", "shop/api", "health_check = { interval = 30 }"),
		{name: "destroy", check: func(cli.State) { require([]int{22}, 0) }},
	}
}

func serviceAddressLife(t *testing.T, _ *cutter) (*story.Story, []stage) {
	const service = "dns/coredns"
	s := story.New(t)
	s.MetalLB("192.168.2.1-192.168.2.20")
	s.Serve(kube.LoadBalancer(service, nil))
	declare := func(name, address string) stage {
		return stage{
			name:   name,
			config: block("lbfrontend_service_address.dns", is("service", service), fmt.Sprintf("addresses = [%q]", address)),
			check:  func(cli.State) { check.Same(t, "the address", kube.Served(s.Service(service)), []string{address}) },
		}
	}
	return s, []stage{
		declare("create", "192.168.2.10"), declare("update", "192.168.2.11"),
		{name: "destroy", check: func(cli.State) {
			left := s.Service(service)
			check.Same(t, "the address", kube.Served(left), []string{"192.168.2.11"})
			check.Same(t, "the provider holds fields", slices.ContainsFunc(left.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
				return strings.Contains(entry.Manager, "lbfrontend")
			}), false)
			s.DeleteService(service)
			s.Serve(kube.LoadBalancer(service, nil))
		}},
	}
}
