package inventory_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// shownGoing returns the part of the saved plan, as people read it, that lists what the apply will do.
func shownGoing(workspace *story.Workspace) string {
	_, changes, _ := strings.Cut(workspace.Text("show", "saved.tfplan"), "will perform the following actions")
	return changes
}

// wantShort demands a sweep's plan that shows so many orphans, and little else.
func wantShort(t *testing.T, shown string, orphans int) {
	t.Helper()
	const frame, linesEach = 12, 7
	if lines := strings.Count(shown, "\n") + 1; lines > frame+orphans*linesEach || strings.Contains(shown, "known after apply") {
		t.Errorf("the plan has %d lines for %d orphans:\n%s", lines, orphans, shown)
	}
}

func TestAStuckAddressIsReportedAndRemovedInOrder(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	neighbour, dead := g.serve("blog/web", nil), g.serve("shop/web", nil)
	workspace := g.Workspace().Config(block(sweep, g.scope))
	workspace.Apply().Quiet()

	g.azure.Abandon(dead)
	g.Must(g.azure.Controller.Restart())
	recreated := g.serve("shop/web", internal)
	g.Eventually("Azure to refuse the controller the dead Service's address", func() error {
		if len(g.Journal.Requests().By(journal.Controller).Writes().Where(func(r journal.Request) bool {
			return strings.EqualFold(r.Object, dead.PublicIPID) && r.Status == http.StatusBadRequest
		})) == 0 {
			return errors.New("it has not tried to delete it")
		}
		return nil
	})

	taken, _ := take(g.Story, g.scope)
	address, rule := "kubernetes-"+dead.Prefix, dead.Prefix+"-TCP-80"
	check.Same(t, "stuck addresses", findings(taken, "stuck_address"), []string{address})
	check.Same(t, "orphans", findings(taken, "orphan"), []string{dead.Prefix, rule, rule, address})
	check.Contains(t, summary(taken), "PublicIPAddressCannotBeDeleted", "same name but a different UID", "delete_addresses = true")

	workspace.Plan().Does(sweeps)
	check.Contains(t, shownGoing(workspace), `"rule" -> null`, `"probe" -> null`, `"frontend" -> null`, rule, dead.Address)
	wantShort(t, workspace.ShownChanges(), 3)
	workspace.ApplySaved().Quiet()
	check.Same(t, "removals", g.removals(), []string{"probe rule", "frontend"})
	check.Same(t, "kept addresses", column(workspace.State()[sweep], "kept_addresses", "name", "service"), []string{address + " shop/web"})
	workspace.Plan().Empty()

	g.allowDeletion(dead)
	workspace.Config(block(sweep, g.scope, deleteAddresses)).Plan().Does(sweeps)
	check.Contains(t, shownGoing(workspace), `"public_ip" -> null`, address)
	workspace.ApplySaved().Warned(naming(deletesAddresses))
	check.Same(t, "removals", g.removals(), []string{"probe rule", "frontend", "public_ip"})
	workspace.Plan().Empty()
	g.azure.RequireServed(recreated)
	g.azure.RequireServed(neighbour)
}

func TestADeadRuleOnTerraformsFrontendIsRemovedAndTheServiceHeals(t *testing.T) {
	const frontend = "lbfrontend_azure_frontend.ingress"
	g := newGroup(t, story.AzureOptions{})
	g.serve("blog/web", nil)
	ip := g.azure.Hand.PublicIP(g.azure.Group, "ingress")
	address := g.azure.Cloud.Address(ip)
	workspace := g.Workspace().Config(block(sweep, g.scope, deleteAddresses) + block(frontend,
		fmt.Sprintf("load_balancer_id = %q", g.azure.LoadBalancerID()), `name = "ingress"`, fmt.Sprintf("public_ip_address_id = %q", ip)))
	workspace.Apply().OK()

	g.azure.Abandon(g.serve("shop/web", asking(address)))
	g.Must(g.azure.Controller.Restart())
	g.CreateService(kube.LoadBalancer("shop/web", asking(address)))
	taken, _ := take(g.Story, g.scope)
	check.Same(t, "conflicts", findings(taken, "address_conflict"), []string{"shop/web"})
	check.Contains(t, summary(taken), "uses port 80/TCP there. The Service of that rule is gone.")

	workspace.Plan().Does(sweeps)
	check.Same(t, "the new Service's addresses", kube.Served(g.Service("shop/web")), nil)
	workspace.ApplySaved().OK()
	g.WaitServed("shop/web", address)
	check.Same(t, "removals", g.removals(), []string{"probe rule"})
	check.Same(t, "pins", len(g.azure.Cloud.Get(g.azure.LoadBalancerID()).Children(arm.NATRules)), 1)
	workspace.Plan().Empty()
}

func TestAWSOrphansAreRemovedInOrderAndFreeTheirElasticIP(t *testing.T) {
	v := newVPC(t)
	controller, lbc := v.StartCloudProvider(), v.StartControllerBesideOthers()
	elastic := v.Cloud.AllocateAddress("203.0.113.10").AllocationID
	network, classic := v.ServeNLB(v.networkService("voice/trunk", elastic)), v.serveClassic("shop/classic")
	tagged := v.ServeNLB(story.ClassService(awslbc.Class, "shop/api", nil))
	controller.Kill()
	lbc.Uninstall()
	ingress := v.seedIngress("shop/site")
	v.CreateIngress(story.Ingress("shop/site", "web", 80))
	v.abandon("voice/trunk", network)
	v.abandon("shop/api", tagged)
	v.AbandonService("shop/classic")
	v.gone(classic.Name, classic.SecurityGroups...)
	v.Must(controller.Restart())
	v.CreateService(v.networkService("voice/trunk", elastic))

	workspace := v.Workspace().Config(block(sweep, v.scope) + block(inventory, v.scope))
	workspace.Apply().Quiet()
	check.Same(t, "what creating the sweep removed", v.removals(), nil)
	taken := workspace.State()[inventory]
	check.Same(t, "stuck addresses", findings(taken, "stuck_address"), []string{network.Name})
	check.Same(t, "conflicts", findings(taken, "address_conflict"), []string{"voice/trunk"})

	workspace.Plan().Does(sweeps)
	check.Contains(t, shownGoing(workspace), network.ARN, classic.Name, tagged.ARN, classic.SecurityGroups[0], tagged.SecurityGroups[0])
	workspace.ApplySaved().Quiet()
	check.Same(t, "removals", v.removals(), []string{
		"DeleteLoadBalancer", "DeleteLoadBalancer", "DeleteLoadBalancer", "DeleteTargetGroup", "DeleteTargetGroup",
		"RevokeSecurityGroupIngress", "RevokeSecurityGroupIngress", "DeleteSecurityGroup", "DeleteSecurityGroup",
	})

	v.Must(controller.Restart()) // Its next retry may be minutes away.
	recreated := v.NLBOf("voice/trunk")
	check.Same(t, "the new Service's addresses", v.Cloud.Account().PublicIPs(recreated.ARN), map[string]string{v.Public[0]: "203.0.113.10"})
	v.Reachable(recreated.ARN, 80, "voice/trunk")
	v.NLB(ingress.ARN)
	workspace.Plan().Empty()
}
