package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// spared wants the warning that something stays, with the reason on the same line.
func spared(name, why string) story.Want {
	return story.Want{Text: "The sweep (cannot|did not) delete.*" + naming(name).Text + `[^\n]* stays\. [^\n]*` + naming(why).Text}
}

func TestAzureSweepSparesWhatIsClaimedPinnedOrIgnored(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	pinned, shared, linked := g.serve("shop/pinned", nil), g.serve("shop/shared", nil), g.serve("shop/linked", nil)
	ignored, dead := g.serve("shop/ignored", nil), g.serve("shop/old", nil)
	sharer := g.serve("shop/sharer", asking(shared.Address), 443)
	g.azure.Hand.PrivateLinkService(g.azure.Group, "db", arm.ChildID(g.azure.LoadBalancerID(), arm.Frontends, linked.Prefix), g.azure.SubnetID(azurecluster.NodeSubnet))
	g.azure.AllowUntagging(pinned.PublicIPID)
	g.Workspace().Config(block("lbfrontend_azure_service_frontend.pinned",
		fmt.Sprintf("resource_group_name = %q", g.azure.Group), `service = "shop/pinned"`, `retain = "frontend"`)).Apply().OK()
	for _, service := range []story.AzureService{pinned, shared, linked, ignored, dead} {
		g.azure.Abandon(service)
	}
	g.allowDeletion(dead)
	g.Journal.Protect(journal.Selector{Name: ignored.Prefix + "*"}, journal.Selector{Kind: "nat_rule"})

	workspace := g.Workspace().Config(block(sweep, g.scope, deleteAddresses, fmt.Sprintf(`ignore = [{ kind = "frontend", address = %q }]`, ignored.Address)))
	workspace.Apply().OK()
	blocked := spared(linked.Prefix, `private link service "db"`)
	workspace.Apply().Does(sweeps).Warned(blocked)
	g.azure.RequireNames(g.azure.LoadBalancerID(), arm.Frontends, pinned.Prefix, shared.Prefix, linked.Prefix, ignored.Prefix)
	g.azure.RequireNames(g.azure.LoadBalancerID(), arm.Rules, ignored.Prefix+"-TCP-80", sharer.Prefix+"-TCP-443")
	check.Same(t, "public IPs", len(g.azure.Cloud.List(g.azure.Group, arm.PublicIPAddresses)), 4)

	// What a pin, a Service or an ignore rule keeps is no problem, so only the private link service is worth a warning.
	warnings := workspace.Plan().Does(nil).Warned(blocked).Diagnostics.String()
	for _, kept := range []story.AzureService{pinned, shared, ignored} {
		check.Same(t, "a warning about "+kept.Name, strings.Contains(warnings, kept.Prefix), false)
	}
	workspace.Config(block(sweep, g.scope, deleteAddresses,
		fmt.Sprintf(`ignore = [{ kind = "frontend", address = %q }, { kind = "frontend", address = %q }]`, ignored.Address, linked.Address))).Apply().OK()
	workspace.Plan().Empty()
}

func TestAzureSweepYieldsToServicesCreatedAfterThePlan(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	g.serve("blog/web", nil)
	first, second, unlisted := g.serve("shop/first", nil), g.serve("shop/second", nil), g.serve("shop/unlisted", nil)
	g.azure.Abandon(first)
	g.azure.Abandon(second)
	g.Must(g.azure.Controller.Restart())
	workspace := g.Workspace().Config(block(sweep, g.scope, deleteAddresses))
	workspace.Apply().OK()
	workspace.Plan().Does(sweeps)

	// The first heir waits for the dead rule's port. The second is served between the sweep's read and its write.
	g.azure.Controller.Kill()
	g.AbandonService(unlisted.Name)
	g.Must(g.azure.Controller.Restart())
	newcomer := g.serve("shop/new", nil)
	g.CreateService(kube.LoadBalancer("shop/heir-1", asking(first.Address)))
	g.azure.Cloud.BeforeNext(arm.Match{Actor: journal.Provider, Writes: true}, func() {
		_, err := g.Cluster.CreateService(t.Context(), kube.LoadBalancer("shop/heir-2", asking(second.Address), 443))
		if err == nil {
			_, err = g.Cluster.WaitServed(t.Context(), "shop/heir-2")
		}
		if err != nil {
			t.Error(err)
		}
	})
	workspace.ApplySaved().OK().Warned(spared(first.Prefix, "Service shop/heir-1"), spared(second.Prefix, "Service shop/heir-2"))

	check.Same(t, "removals", g.removals(), []string{"probe rule"})
	g.WaitServed("shop/heir-1", first.Address)
	g.WaitServed("shop/heir-2", second.Address)
	g.azure.RequireServed(newcomer)
	g.azure.RequireServed(unlisted)
}

func TestAWSSweepSparesWhatIsClaimedIgnoredOrRecreated(t *testing.T) {
	v := newVPC(t)
	lbc := v.StartController()
	dead := map[string]awsapi.LoadBalancer{}
	for _, name := range []string{"aaa", "before", "during", "ignored", "guarded"} {
		dead[name] = v.ServeNLB(story.ClassService(awslbc.Class, "shop/"+name, nil))
	}
	lbc.Uninstall()
	for name := range dead {
		v.AbandonService("shop/" + name)
	}
	v.gone(dead["aaa"].ARN, dead["aaa"].SecurityGroups...) // The journal goes on protecting the others.
	v.ByHand(func(a *awsapi.Account) error {
		return a.ModifyAttributes(dead["guarded"].ARN, map[string]string{awsapi.DeletionProtection: "true"})
	})
	workspace := v.Workspace().Config(block(sweep, v.scope, `ignore = [{ kind = "load_balancer", name = "k8s-shop-ignored-*" }]`))
	workspace.Apply().OK()
	plan := workspace.Plan().Does(sweeps).Warned(spared(dead["guarded"].Name, "deletion_protection"))
	check.Same(t, "the plan names what is ignored", strings.Contains(plan.Diagnostics.String()+shownGoing(workspace), dead["ignored"].Name), false)
	check.Contains(t, shownGoing(workspace), dead["before"].ARN, dead["during"].ARN)

	v.CreateService(story.ClassService(awslbc.Class, "shop/before", nil))
	v.Cloud.Before(awsapi.Match{Actor: journal.Provider, Writes: true}, func(awsapi.Request) {
		if _, err := v.Cluster.CreateService(t.Context(), story.ClassService(awslbc.Class, "shop/during", nil)); err != nil {
			t.Error(err)
		}
	})
	workspace.ApplySaved().OK().Warned(spared(dead["before"].Name, "Service shop/before exists"), spared(dead["during"].Name, "Service shop/during exists"))

	check.Same(t, "removals", v.removals(), []string{"DeleteLoadBalancer", "DeleteTargetGroup", "DeleteSecurityGroup"})
	lbc.Restart("shop/during")
	check.Same(t, "the new Service's load balancer", v.NLBOf("shop/during").ARN, dead["during"].ARN)
	v.Reachable(dead["during"].ARN, 80, "shop/during")
}
