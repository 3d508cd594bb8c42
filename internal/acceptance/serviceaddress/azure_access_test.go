package serviceaddress_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const configurationsKey = "service.beta.kubernetes.io/azure-load-balancer-configurations"

func unchecked(why string) story.Want { return onAddresses("Not checked against Azure.*" + why) }

// withOnlyTheCLI returns a workspace whose provider is told of nothing but the stand-in's host.
func withOnlyTheCLI(s *story.Story, a *story.Azure, login arm.Login) *story.Workspace {
	az, err := a.Cloud.InstallAzureCLI(s.T.TempDir(), a.Cloud.Provider, login)
	s.Must(err)
	s.Set(story.Without("azure"))
	s.Setenv("PATH="+az.Path(), "ARM_METADATA_HOSTNAME="+a.Cloud.Host())
	return s.Workspace()
}

func TestOnAzureALoginOfTheCLIIsEnoughForEveryCheck(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	served, pinned := a.Serve(kube.LoadBalancer(dns, nil)), a.Serve(kube.LoadBalancer("pinned/web", nil))
	a.Hand.Add(a.LoadBalancerID(), arm.NATRules, arm.Rule("lbfrontend-pin-0000000001", arm.ChildID(a.LoadBalancerID(), arm.Frontends, pinned.Prefix), 65534))
	a.Rights.Grant(a.Hand.Group("edge"))
	edge := a.Cloud.Address(a.Hand.PublicIP("edge", "dns"))
	w := withOnlyTheCLI(s, a, arm.UserLogin)

	w.Config(declare("pinned/web", edge)).Plan().OK().Warned(onAddresses("pinned.*would move too"))
	w.ApplySaved().Refused(onAddresses("pinned.*would move too"))

	w.Config(declare(dns, edge)).Apply().OK().Warned(onAddresses("public IP will be deleted.*" + served.Address))
	servedNow(s, dns, edge)
	w.Plan().Empty().Quiet()

	// With no cluster, nothing shows that the CLI's subscription is the one in which an address would be.
	noCluster := s.Provider(story.Without("kubernetes"))
	w = s.Workspace().Config(noCluster + annotationsBlock("edge", "azure", fmt.Sprintf("%q", edge)))
	w.Apply().Quiet()
	check.Same(t, "the public IP's group", annotationsIn(w, "edge")[azurecluster.GroupAnnotation], "edge")
	w.Config(noCluster + annotationsBlock("none", "azure", `"203.0.113.99"`)).Plan().OK().Warned(unchecked("default subscription"))
}

func TestOnAzureASkippedCheckIsAWarning(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	a.Serve(kube.LoadBalancer(dns, nil))
	next := func(name string) string { return a.Cloud.Address(a.Hand.PublicIP(a.Group, name)) }

	for i, blind := range []struct {
		why       string
		workspace func() *story.Workspace
	}{
		{"AuthorizationFailed", func() *story.Workspace { s.Set(a.SettingWithRole(arm.NoAccess)); return s.Workspace() }},
		{"no way to sign in", func() *story.Workspace {
			s.Set(a.Setting(map[string]string{"subscription_id": "", "client_secret": ""}))
			return s.Workspace()
		}},
		{"az login", func() *story.Workspace { return withOnlyTheCLI(s, a, arm.NoLogin) }},
		{"AADSTS700082", func() *story.Workspace { return withOnlyTheCLI(s, a, arm.ExpiredLogin) }},
	} {
		address := next(fmt.Sprint("ip-", i))
		w := blind.workspace().Config(declare(dns, address))
		w.Plan().OK().Warned(unchecked(blind.why))
		applied := w.ApplySaved().OK().Warned(unchecked(blind.why))
		check.Same(t, "the number of warnings", len(applied.Diagnostics.Warnings()), 1)
		servedNow(s, dns, address)
		w.Config(annotationsBlock("public", "azure", fmt.Sprintf("%q", address))).Plan().OK().Warned(unchecked(blind.why))
	}

	// One who names a subscription means Azure to be read, so a failed sign-in stops the apply.
	defer noWrites(s)()
	s.Workspace().Config(s.Provider(a.Setting(map[string]string{"client_secret": "wrong"})) + declare(dns, next("last"))).Apply().
		Refused(story.Want{Text: "AADSTS7000215"})
}

func TestOnAzureASubnetThatCannotBeReadIsAWarning(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	a.Serve(kube.LoadBalancer(dns, map[string]string{azurecluster.InternalAnnotation: "true"}))
	s.Set(a.SettingWithRole(arm.Except("Microsoft.Network/virtualNetworks/subnets/read")))
	s.Workspace().Config(declare(dns, "10.224.200.1")).Plan().OK().Warned(unchecked("10.224.200.1 is free.*subnets/read"))
}

func TestOnAzureANodeInAForeignSubscriptionIsPassedOver(t *testing.T) {
	const foreign = "f0e10000-0000-4000-8000-000000000007"
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	a.Serve(kube.LoadBalancer(dns, nil))
	a.Controller.Kill()
	a.Cloud.PutInOtherTenant(foreign)
	machine := strings.Replace("azure://"+arm.GroupID("hosted"), arm.SubscriptionID, foreign, 1) + "/providers/Microsoft.Compute/virtualMachines/hosted"
	s.Must(s.Cluster.CreateNode(t.Context(), kube.Node("aks-hostedpool-0", "10.224.0.5", machine, nil)))

	for _, subscription := range []string{arm.SubscriptionID, ""} {
		s.Set(a.Setting(map[string]string{"subscription_id": subscription}))
		s.Workspace().Config(declare(dns, "203.0.113.99")).Apply().Refused(onAddresses("Public IP not found"))
	}
}

func TestOnAzureWithSeveralLoadBalancers(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{Options: azurecluster.Options{CloudConfig: map[string]any{
		"multipleStandardLoadBalancerConfigurations": []map[string]string{
			{"name": "kubernetes", "primaryVMSet": "first"}, {"name": "second", "primaryVMSet": "second"},
		},
	}}})
	a.Serve(asking("other/web", configurationsKey, "kubernetes"))
	moved := a.Serve(asking(dns, configurationsKey, "kubernetes"))
	ip := a.Hand.PublicIP(a.Group, "waiting")
	moved.Addresses = []string{a.Cloud.Address(ip)}
	second := a.Hand.LoadBalancer(a.Group, "second", arm.PublicFrontend("waiting", ip))
	w := s.Workspace().Config(declare(dns, moved.Addresses[0], "force = true"))

	unwritten, conflict := noWrites(s), story.Want{Attribute: "service", Text: dns + ".*azure-load-balancer-configurations.*Remove"}
	w.Plan().OK().Warned(conflict)
	w.ApplySaved().Refused(conflict)
	s.UpdateService(dns, func(svc *corev1.Service) { delete(svc.Annotations, configurationsKey) })
	w.Apply().Refused(onAddresses(`Public IP is in use.*backend pool named "kubernetes"`))
	unwritten()

	a.Hand.Add(second, arm.Pools, arm.Pool("kubernetes"))
	w.Apply().OK()
	a.RequireServed(moved)
	w.Plan().Empty().Quiet()
}
