package failedreads_test

import (
	"fmt"
	"path"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// group is a resource group in which the test plays the controller.
type group struct {
	*story.Azure
	s          *story.Story
	controller arm.Editor
	lb         string
}

// lost is the cloud name of a Service that the cluster does not have.
func lost(n int) string { return fmt.Sprintf("a%031x", n) }

func newGroup(s *story.Story) *group {
	cluster := s.Cluster
	s.Cluster = nil // Its Node is there already.
	a := s.Azure(story.AzureOptions{})
	s.Cluster = cluster
	s.Set(a.Setting(map[string]string{"controller_cache_ttl": "0s", "controller_grace_period": "0s"}))
	a.Cloud.SetPageSize(3)
	return &group{Azure: a, s: s, controller: a.Cloud.As(s.T, journal.Controller), lb: a.LoadBalancerID()}
}

func (g *group) pool(name string, machines ...string) arm.Doc {
	members := []any{}
	for i, ip := range machines {
		members = append(members, arm.Doc{"name": fmt.Sprint("node-", i)}.Set("properties.ipAddress", ip).Set("properties.virtualNetwork", arm.Ref(g.NetworkID())))
	}
	return arm.Pool(name).Set("properties.loadBalancerBackendAddresses", members)
}

// serve makes a public IP, a frontend and a rule for a Service, and returns the public IP.
func (g *group) serve(lb, cloudName, service string) string {
	ip := g.controller.PublicIP(g.Group, path.Base(lb)+"-"+cloudName, "k8s-azure-service", service, "k8s-azure-cluster-name", path.Base(lb))
	g.controller.Add(lb, arm.Frontends, arm.PublicFrontend(cloudName, ip))
	g.addRule(lb, cloudName, cloudName)
	return ip
}

func (g *group) addRule(lb, frontend, cloudName string) {
	g.controller.Add(lb, arm.Rules, arm.Rule(cloudName+"-TCP-80", arm.ChildID(lb, arm.Frontends, frontend), 80))
}

// withLiveService makes the cluster's load balancer, with what shop/web has on it.
func (g *group) withLiveService(web *corev1.Service) *group {
	g.controller.Put(g.lb, arm.Doc{"sku": arm.Doc{"name": "Standard"}}.Add(arm.Pools, g.pool(g.Name, "10.224.0.4")))
	g.serve(g.lb, azurecluster.Prefix(web), "shop/web")
	return g
}

func (g *group) gone(cloudName string) { g.Gone(story.AzureService{Prefix: cloudName}) }

func (g *group) change(direct *story.Direct, config string, destroy bool) change {
	return change{direct: direct, cloud: &g.Cloud.Tap, speaks: azure, config: config, destroy: destroy}
}

// frontend applies an lbfrontend_azure_frontend on a new public IP of that name.
func (g *group) frontend(name string, arguments ...string) (*story.Direct, string) {
	config := resource("azure_frontend", append(arguments,
		fmt.Sprintf("load_balancer_id = %q\nname = %q\npublic_ip_address_id = %q", g.lb, name, g.Hand.PublicIP(g.Group, name)))...)
	direct := g.s.Direct().Config(config)
	direct.Apply().OK()
	return direct, config
}

// loadBalancer applies an lbfrontend_azure_load_balancer, and gives it the cluster's pool.
func (g *group) loadBalancer(arguments ...string) (*story.Direct, func(...string) string) {
	own := fmt.Sprintf("name = %q\nresource_group_name = %q\nlocation = %q\nfrontends = { own = { public_ip_address_id = %q } }",
		g.Name, g.Group, arm.Location, g.Hand.PublicIP(g.Group, "own"))
	config := func(more ...string) string { return resource("azure_load_balancer", append(more, own)...) }
	direct := g.s.Direct().Config(config(arguments...))
	direct.Apply().OK()
	g.controller.Add(g.lb, arm.Pools, g.pool(g.Name, "10.224.0.4"))
	return direct, config
}

func TestAzure(t *testing.T) {
	base := story.New(t)
	base.Azure(story.AzureOptions{NoController: true})
	web := base.CreateService(kube.LoadBalancer("shop/web", nil))
	base.CreateService(kube.LoadBalancer("shop/pending", map[string]string{azurecluster.IPNameAnnotation: "wanted"}))

	failEachRead(base, []scenario{
		{"a frontend with a dead rule is destroyed", func(s *story.Story) change {
			g := newGroup(s).withLiveService(web)
			direct, config := g.frontend("ingress")
			g.addRule(g.lb, "ingress", lost(1))
			g.gone(lost(1))
			return g.change(direct, config, true)
		}},
		{"a frontend that a pending Service asks for is destroyed", func(s *story.Story) change {
			g := newGroup(s).withLiveService(web)
			// The state does not know of the Service, so only the run's own reads can keep the frontend.
			s.Set(story.Without("kubernetes"))
			direct, config := g.frontend("wanted")
			s.Set(story.Kubernetes(s.Cluster.Provider))
			s.Journal.Protect(journal.Selector{Kind: "frontend", Name: "wanted"})
			return g.change(direct, config, true)
		}},
		{"a frontend that a second cluster uses is destroyed", func(s *story.Story) change {
			g := newGroup(s).withLiveService(web)
			direct, config := g.frontend("ingress")
			g.controller.Edit(g.lb, func(lb arm.Doc) {
				lb.Remove(arm.Pools, g.Name).Add(arm.Pools, g.pool(g.Name, "10.224.0.4", "10.224.0.99"))
			})
			g.addRule(g.lb, "ingress", lost(1))
			return g.change(direct, config, true)
		}},
		{"a load balancer removes unmanaged frontends", func(s *story.Story) change {
			g := newGroup(s)
			direct, config := g.loadBalancer()
			g.serve(g.lb, azurecluster.Prefix(web), "shop/web")
			for _, name := range []string{"stray", "wanted", "global"} {
				g.Hand.Add(g.lb, arm.Frontends, arm.PublicFrontend(name, g.Hand.PublicIP(g.Group, name)))
			}
			g.Hand.CrossRegionLoadBalancer(g.Group, "world", arm.ChildID(g.lb, arm.Frontends, "global"))
			s.Journal.Allow(journal.Selector{Kind: "frontend", Name: "stray"})
			return g.change(direct, config(`unmanaged = "remove"`), false)
		}},
		{"a load balancer with leftovers is destroyed", func(s *story.Story) change {
			g := newGroup(s)
			direct, config := g.loadBalancer()
			g.serve(g.lb, lost(1), "shop/old")
			g.gone(lost(1))
			s.Journal.ServiceGone(journal.Selector{Object: g.lb})
			return g.change(direct, config(), true)
		}},
		{"a load balancer in use is destroyed by force", func(s *story.Story) change {
			g := newGroup(s)
			direct, config := g.loadBalancer("force_destroy = true")
			g.serve(g.lb, azurecluster.Prefix(web), "shop/web")
			return g.change(direct, config("force_destroy = true"), true)
		}},
		{"a load balancer is destroyed by force, with no cluster configured and its node alive", func(s *story.Story) change {
			g := newGroup(s)
			s.Set(story.Without("kubernetes"))
			direct, config := g.loadBalancer("force_destroy = true")
			g.serve(g.lb, azurecluster.Prefix(web), "shop/web")
			return g.change(direct, config("force_destroy = true"), true)
		}},
		{"a Service's frontend is let go", func(s *story.Story) change {
			g := newGroup(s).withLiveService(web)
			g.AllowUntagging(g.PublicIPID(web))
			config := resource("azure_service_frontend", fmt.Sprintf("resource_group_name = %q", g.Group), `service = "shop/web"`, `retain = "frontend"`)
			direct := s.Direct().Config(config)
			direct.Apply().OK()
			return g.change(direct, config, true)
		}},
		{"a sweep", func(s *story.Story) change {
			g := newGroup(s).withLiveService(web)
			config := resource("orphan_sweep", fmt.Sprintf("azure = { resource_group_name = %q }", g.Group), "delete_addresses = true")
			direct := s.Direct().Config(config)
			direct.Apply().OK()
			s.Journal.Allow(journal.Selector{Object: g.serve(g.lb, lost(1), "shop/old")})
			g.gone(lost(1))
			g.controller.PublicIP(g.Group, "wanted", "k8s-azure-service", "shop/before", "k8s-azure-cluster-name", g.Name)
			g.serve(g.lb, lost(2), "shop/global")
			g.Hand.CrossRegionLoadBalancer(g.Group, "world", arm.ChildID(g.lb, arm.Frontends, lost(2)))
			s.Journal.ServiceGone(journal.Selector{Kind: "rule", Name: lost(2) + "*"})
			neighbour := g.controller.Put(g.lb+"-staging", arm.Doc{"sku": arm.Doc{"name": "Standard"}}.Add(arm.Pools, g.pool(g.Name+"-staging", "10.224.0.99")))
			g.serve(neighbour, lost(3), "theirs/web")
			return g.change(direct, config, false)
		}},
	})
}
