package inventory_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var notDeleted = naming("not deleted")

func TestClusterDeletedDoesNotBelieveABrokenKubeconfig(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	web := g.serve("shop/web", nil)
	defer unchanged(g.Story)()

	for _, broken := range g.BrokenConnections() {
		workspace := g.Workspace().Config(g.Provider(broken) + block(sweep, g.scope, clusterDeleted, deleteAddresses))
		workspace.Plan().OK().Warned(notDeleted)
		workspace.ApplySaved().Refused(notDeleted)
	}
	g.azure.RequireServed(web)
}

func TestClusterDeletedIsRefusedWhileAzureShowsAMachine(t *testing.T) {
	t.Parallel()
	for name, join := range map[string]func(g group, nic arm.Doc){
		"in the pool by its interface": func(g group, nic arm.Doc) {
			pool := arm.ChildID(g.azure.LoadBalancerID(), arm.Pools, g.azure.Name)
			nic.Children(arm.IPConfigurations)[0].Set("properties.loadBalancerBackendAddressPools", []any{arm.Ref(pool)})
		},
		"in the pool by its address": func(group, arm.Doc) {},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t, story.AzureOptions{})
			g.serve("shop/web", nil)
			g.azure.Controller.Kill()
			g.azure.Hand.Edit(arm.ID(g.azure.Group, arm.NetworkInterfaces, "node-0"), func(nic arm.Doc) { join(g, nic) })
			defer unchanged(g.Story)()

			workspace := g.Workspace().Config(g.Provider(story.Without("kubernetes")) + block(sweep, g.scope, clusterDeleted, deleteAddresses))
			workspace.Apply().Refused(naming("not deleted", "node-0"))
		})
	}
}

func TestClusterDeletedIsRefusedWhileAnInstanceRuns(t *testing.T) {
	v := newVPC(t)
	lbc := v.StartController()
	lb := v.ServeNLB(story.ClassService(awslbc.Class, "shop/web", nil))
	lbc.Stop()

	workspace := v.Workspace().Config(v.Provider(story.Without("kubernetes")) + block(sweep, v.scope, clusterDeleted))
	workspace.Apply().Refused(naming("not deleted", v.Cloud.Network.Node.ID))

	v.DeleteMachines()
	workspace.Apply().OK()
	check.Contains(t, fmt.Sprint(column(workspace.State()[sweep], "orphans", "name")), lb.Name)
}

// A machine in the pool that is none of the Nodes shows a second cluster, and only the Nodes can show that.
func TestAFailedListOfNodesProvesNothing(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	g.serve("blog/web", nil)
	g.azure.Abandon(g.serve("shop/web", nil))
	workspace := g.Workspace().Config(block(sweep, g.scope))
	workspace.Apply().OK()
	workspace.Plan().Does(sweeps)

	defer unchanged(g.Story)()
	g.Cluster.Proxy.Before(func(request kube.Request) int {
		if request.Resource == "nodes" {
			return http.StatusForbidden
		}
		return 0
	})
	workspace.ApplySaved().OK().Warned(naming(unconfirmed, "Nodes"))
}

// shareLoadBalancer puts a second cluster of the same name on the load balancer. Its controller
// overwrites the pool, so that no machine of the first shows there. It returns the first's live Service.
func (g group) shareLoadBalancer() story.AzureService {
	g.T.Helper()
	theirs := g.serve("theirs/web", nil)
	g.azure.Controller.Kill()
	g.azure.Hand.Interface(g.azure.Group, "ours-0", g.azure.SubnetID(azurecluster.NodeSubnet), "10.224.0.9")
	switchCluster(g.Story, []string{theirs.Name}, azureNode(g.azure.Group, "ours-0", "10.224.0.9"))
	g.Must(g.azure.Controller.Restart())
	g.serve("blog/web", nil)
	g.azure.Controller.Kill()
	return theirs
}

func TestAnotherMachineInTheGroupStopsTheSweep(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	theirs := g.shareLoadBalancer()

	workspace := g.Workspace().Config(block(sweep, g.scope, deleteAddresses))
	workspace.Apply().OK().Warned(naming(unconfirmed, `network interface "node-0"`, "ignore"))
	workspace.Plan().Does(nil).Warned(naming(unconfirmed, `network interface "node-0"`))
	g.azure.RequireServed(theirs)

	// An ignore rule says that the machine is no cluster's.
	workspace.Config(block(sweep, g.scope, deleteAddresses, `ignore = [{ kind = "network_interface", name = "node-*" }]`)).Apply().OK()
	workspace.Plan().Does(sweeps)
}

func TestWithNoSignOfASecondClusterThePlanSaysSo(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	theirs := g.shareLoadBalancer()
	// Their machines are in another resource group.
	g.azure.Hand.Delete(arm.ID(g.azure.Group, arm.NetworkInterfaces, "node-0"))

	workspace := g.Workspace().Config(block(sweep, g.scope))
	workspace.Apply().Quiet()
	workspace.Plan().Does(sweeps).Quiet()
	workspace.Config(block(sweep, g.scope, deleteAddresses)).Plan().Does(sweeps).
		Warned(naming(deletesAddresses, theirs.Address, "second cluster"))
}
