package inventory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const (
	unconfirmed      = "The sweep skips what it could not confirm"
	deletesAddresses = "The sweep will delete addresses"
)

// wantNothingSweptWithoutAList needs a scope with an orphan, which the workspace's state then lists.
// Each plan skips the refresh or is made beforehand, so that it is the apply which has to hold back.
func wantNothingSweptWithoutAList(s *story.Story, config string) *story.Workspace {
	s.T.Helper()
	defer unchanged(s)()
	workspace := s.Workspace().Config(config)
	workspace.Apply().Quiet()
	listed := workspace.Read("terraform.tfstate")

	workspace.Plan().Does(sweeps)
	s.Cluster.Proxy.Refuse()
	workspace.ApplySaved().OK().Warned(naming(unconfirmed, "connection refused"))
	workspace.Plan().Does(nil).Warned(naming(unconfirmed, "connection refused"))
	s.Must(s.Cluster.Proxy.Accept())

	for why, connection := range map[story.Want]story.Setting{
		naming(unconfirmed, "forbidden"):                as(s),
		naming(unconfirmed, "at the cluster scope"):     as(s, kube.ReadNamespace("shop"), listing("nodes")),
		naming(unconfirmed, "no Kubernetes connection"): story.Without("kubernetes"),
	} {
		workspace.Write("terraform.tfstate", listed)
		workspace.Config(s.Provider(connection) + config).Apply("-refresh=false").Does(sweeps).Warned(why)
	}
	return workspace.Config(config)
}

func TestAzureSweepNeedsTheListOfServices(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	alive, dead := g.serve("blog/web", nil), g.serve("shop/web", nil)
	g.azure.Abandon(dead)
	workspace := wantNothingSweptWithoutAList(g.Story, block(sweep, g.scope, deleteAddresses))

	g.allowDeletion(dead)
	workspace.Config(g.Provider(as(g.Story, listing("services"), listing("nodes"))) + block(sweep, g.scope, deleteAddresses)).Apply().Does(sweeps).Warned(naming(deletesAddresses))
	check.Same(t, "removals", g.removals(), []string{"probe rule", "frontend", "public_ip"})
	g.azure.RequireServed(alive)
}

func TestAWSSweepNeedsTheListsOfServicesAndBindings(t *testing.T) {
	v := newVPC(t)
	lbc := v.StartController()
	v.ServeNLB(story.ClassService(awslbc.Class, "blog/web", nil))
	dead := v.ServeNLB(story.ClassService(awslbc.Class, "shop/web", nil))
	lbc.Stop()
	v.abandon("shop/web", dead)
	workspace := wantNothingSweptWithoutAList(v.Story, block(sweep, v.scope))

	workspace.Config(v.Provider(as(v.Story, listing("services"))) + block(sweep, v.scope)).
		Plan().Does(nil).Warned(naming(unconfirmed, "may be bound", "targetgroupbindings"))

	bindings := listing("targetgroupbindings")
	bindings.Group = awslbc.Bindings.Group
	workspace.Config(v.Provider(as(v.Story, listing("services"), bindings)) + block(sweep, v.scope)).
		Apply().Does(sweeps).Warned(naming("Left for you to remove", "TargetGroupBinding", "forbidden"))
	check.Same(t, "removals", v.removals(), []string{"DeleteLoadBalancer", "DeleteTargetGroup", "DeleteSecurityGroup"})
}

func azureNode(group, name, ip string) *corev1.Node {
	return kube.Node(name, ip, "azure://"+arm.GroupID(group)+"/providers/Microsoft.Compute/virtualMachines/"+name, nil)
}

// The other cluster has the same manifests, and a status that still shows an address it once had.
func TestAzureSweepDoesNotBelieveAnotherCluster(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	gateway, web := g.serve("ingress/gateway", nil), g.serve("shop/web", nil)
	g.azure.Controller.Kill()
	switchCluster(g.Story, []string{gateway.Name, web.Name}, azureNode("staging", "node-0", "10.224.0.4"))
	g.CreateService(kube.LoadBalancer(gateway.Name, asking(gateway.Address)))
	g.Must(g.Cluster.SetServed(t.Context(), gateway.Name, gateway.Address))

	const why = "neither a Service nor a Node shows"
	workspace := g.Workspace().Config(block(sweep, g.scope, deleteAddresses) + block(inventory, g.scope))
	workspace.Apply().OK().Warned(naming(unconfirmed, why), naming("The inventory is not complete", why))
	state := workspace.State()
	check.Same(t, "orphans", column(state[sweep], "orphans", "name"), nil)
	check.Same(t, "orphans in the inventory", findings(state[inventory], "orphan"), nil)
	check.Same(t, "complete", state[inventory]["complete"], "false")
}

func TestAzureSweepLeavesANeighbourOfTheSameName(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	theirs := g.serve("theirs/db", internal)
	g.azure.Controller.Kill()
	switchCluster(g.Story, []string{theirs.Name}, azureNode(g.azure.Group, "ours-0", "10.224.0.9"))
	g.Must(g.azure.Controller.Restart())
	g.serve("blog/web", nil)
	g.azure.Abandon(g.serve("shop/web", nil))

	workspace := g.Workspace().Config(block(sweep, g.scope))
	workspace.Apply().OK()
	workspace.Apply().Does(sweeps).Warned(naming(unconfirmed, `load balancer "kubernetes-internal"`))
	check.Same(t, "removals", g.removals(), []string{"probe rule", "frontend"})
	g.azure.RequireServed(theirs)
}

func TestAWSSweepLeavesOtherClustersAndDoesNotBelieveThem(t *testing.T) {
	v := newVPC(t)
	lbc := v.StartController()
	gateway := v.ServeNLB(story.ClassService(awslbc.Class, "ingress/gateway", nil))
	v.ServeNLB(story.ClassService(awslbc.Class, "shop/web", nil))
	v.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "k8s-theirs-web-0123456789", Mappings: []awsapi.Mapping{{SubnetID: v.Public[0]}}, Tags: awsapi.ControllerTags("staging", "theirs/web"),
	}, 80)
	workspace := v.Workspace().Config(block(sweep, v.scope))
	workspace.Apply().Quiet()
	workspace.Plan().Empty()
	check.Same(t, "orphans", column(workspace.State()[sweep], "orphans", "name"), nil)

	// A former cluster has been scaled to nothing, and its status still names a load balancer that it handed over.
	lbc.Uninstall()
	switchCluster(v.Story, []string{"ingress/gateway", "shop/web"})
	stale := v.CreateService(story.ClassService(awslbc.Class, "ingress/gateway", nil))
	stale.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: gateway.DNSName}}
	_, err := v.Cluster.Client.CoreV1().Services(stale.Namespace).UpdateStatus(t.Context(), stale, metav1.UpdateOptions{})
	v.Must(err)
	workspace.Plan().Does(nil).Warned(naming(unconfirmed, `shows that it is cluster "prod"`))
}

func TestClusterDeletedIsBelievedOnlyOfASilentCluster(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	web := g.serve("shop/web", nil)
	g.azure.Controller.Kill()
	config, notDeleted := block(sweep, g.scope, clusterDeleted, deleteAddresses), naming("The cluster is not deleted")
	workspace := g.Workspace().Config(g.Provider(as(g.Story)) + config)
	workspace.Plan().OK().Warned(notDeleted)
	workspace.ApplySaved().Refused(notDeleted)

	g.Cluster.Proxy.Refuse()
	g.azure.DeleteMachines()
	workspace.Config(config).Apply().Quiet()
	workspace.Plan().Does(sweeps)
	g.Must(g.Cluster.Proxy.Accept())
	workspace.ApplySaved().Refused(notDeleted)
	workspace.Plan().Does(nil).Warned(notDeleted)

	// The setting is forgotten in the configuration, and a successor is out of reach for a moment.
	g.Must(g.azure.Controller.Restart())
	successor := g.serve("shop/new", nil)
	g.azure.Controller.Kill()
	g.Cluster.Proxy.Refuse()
	workspace.Plan().Does(nil).Warned(naming("A new cluster may use this scope", successor.Prefix, "did not exist when", "-replace"))
	check.Same(t, "removals", g.removals(), nil)

	for _, service := range []story.AzureService{web, successor} {
		g.azure.Gone(service)
		g.allowDeletion(service)
	}
	g.Journal.ServiceGone(journal.Selector{Object: g.azure.LoadBalancerID()})
	workspace.Apply("-replace=" + sweep).OK()
	workspace.Apply().Does(sweeps).Warned(naming(deletesAddresses))
	check.Same(t, "removals", g.removals(), []string{"probe rule", "frontend load_balancer", "public_ip", "public_ip"})
}
