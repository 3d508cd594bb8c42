package failedreads_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// project is a Google Cloud project in which the test plays the controller.
type project struct{ *story.GCP }

func newProject(s *story.Story) project {
	cluster := s.Cluster
	s.Cluster = nil // Its Node is there already.
	p := project{s.WithGCP()}
	s.Cluster = cluster
	var err error
	p.Home, err = gcpcluster.Describe(p.Cloud, cluster, "blue")
	s.Must(err)
	p.Cloud.SetPageSize(2)
	return p
}

// serve makes a target pool of one machine and a forwarding rule, and returns the rule.
func (p project) serve(cloudName, service string, machine gcpapi.ID) gcpapi.Object {
	note := fmt.Sprintf(`{"kubernetes.io/service-name":%q}`, service)
	pool := p.Insert(journal.Controller, gcpapi.Regional(gcpapi.Region, gcpapi.TargetPools, cloudName), gcpapi.Object{Description: note, Instances: []string{machine.Link()}})
	return p.Insert(journal.Controller, gcpapi.Regional(gcpapi.Region, gcpapi.Rules, cloudName), gcpapi.Object{Description: note, Target: pool.SelfLink, PortRange: "80-80"})
}

// apply returns the runner and the configuration of a resource that it has applied.
func (p project) apply(kind string, arguments ...string) change {
	config := resource(kind, arguments...)
	direct := p.Direct().Config(config)
	direct.Apply().OK()
	return change{direct: direct, cloud: &p.Cloud.Tap, speaks: gcp, config: config, destroy: true}
}

// groups applies the endpoint groups of port 80 in one zone.
func (p project) groups(service, name string, arguments ...string) change {
	return p.apply("gcp_endpoint_groups", append(arguments,
		fmt.Sprintf("service = %q\nname = %q\nservice_port = 80\nsubnetwork = \"nodes\"\nzones = [%q]", service, name, gcpapi.Zones(gcpapi.Region)[0]))...)
}

func TestGCP(t *testing.T) {
	const network = `gcp = { network = "main" }`
	base := story.NewGCP(t)
	web := base.CreateService(kube.LoadBalancer("shop/web", nil))
	api := kube.LoadBalancer("shop/api", map[string]string{gcpcluster.GroupsAnnotation: `{"exposed_ports":{"80":{"name":"api"}}}`})
	api.Spec.Type = corev1.ServiceTypeClusterIP
	base.CreateService(api)
	base.CreateService(kube.LoadBalancer("shop/pending", map[string]string{gcpcluster.AddressesAnnotation: "wanted"}))

	// The Service's rule goes after its address is retained. So only the cluster can say who wants the address.
	release := func(name string) func(*story.Story) change {
		return func(s *story.Story) change {
			p := newProject(s)
			rule := p.serve(lost(1), "shop/old", p.Home.Node)
			s.Set(story.Without("kubernetes"))
			destroy := p.apply("gcp_service_frontend", `service = "shop/old"`, `retain = "address"`, "release_on_destroy = true", fmt.Sprintf("address_name = %q", name))
			s.Set(story.Kubernetes(s.Cluster.Provider))
			s.Must(p.Cloud.Delete(journal.Controller, rule.ID()))
			return destroy
		}
	}

	failEachRead(base.Story, []scenario{
		{"an address that nothing wants is released", release("idle")},
		{"an address that a pending Service asks for is released", release("wanted")},
		{"groups whose Service is gone are destroyed", func(s *story.Story) change { return newProject(s).groups("shop/old", "old") }},
		{"a live Service's groups are destroyed by force", func(s *story.Story) change {
			return newProject(s).groups("shop/api", "api", "force_destroy = true")
		}},
		{"a sweep takes a cluster for deleted while its node runs", func(s *story.Story) change {
			p := newProject(s)
			sweep := p.apply("orphan_sweep", network)
			s.Set(story.Without("kubernetes"))
			sweep.config, sweep.destroy = resource("orphan_sweep", network, "cluster_deleted = true"), false
			p.serve(azurecluster.Prefix(web), "shop/web", p.Home.Node)
			return sweep
		}},
		{"a sweep", func(s *story.Story) change {
			p := newProject(s)
			sweep := p.apply("orphan_sweep", network)
			sweep.destroy = false
			green, err := gcpcluster.Describe(p.Cloud, nil, "green")
			s.Must(err)
			p.serve(azurecluster.Prefix(web), "shop/web", p.Home.Node)
			p.serve(lost(1), "shop/old", p.Home.Node)
			s.Journal.ServiceGone(journal.Selector{Name: lost(1)})
			p.serve(lost(2), "theirs/web", green.Node)
			published := p.serve(lost(3), "shop/published", p.Home.Node)
			p.Insert(journal.Test, gcpapi.Regional(gcpapi.Region, gcpapi.ServiceAttachments, "db"), gcpapi.Object{TargetService: published.SelfLink})
			return sweep
		}},
	})
}
