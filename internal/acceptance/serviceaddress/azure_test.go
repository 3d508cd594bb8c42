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
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// dropFrontend removes a frontend and its rules, as azurerm_lb does to one that it does not know.
func dropFrontend(a *story.Azure, loadBalancerID, frontend string) {
	a.Hand.Edit(loadBalancerID, func(lb arm.Doc) {
		for _, rule := range lb.Children(arm.Rules) {
			if rule.Text("properties.frontendIPConfiguration.id") == arm.ChildID(loadBalancerID, arm.Frontends, frontend) {
				lb.Remove(arm.Rules, rule.Name())
			}
		}
		lb.Remove(arm.Frontends, frontend)
	})
}

func TestOnAzureARemovedFrontendIsDriftAndTheApplyBringsItBack(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	internal := map[string]string{azurecluster.InternalAnnotation: "true"}
	a.Serve(kube.LoadBalancer("other/public", nil))
	a.Serve(kube.LoadBalancer("other/internal", internal))
	public, private := a.Serve(kube.LoadBalancer(dns, nil)), a.Serve(kube.LoadBalancer("db/postgres", internal))
	a.Rights.Grant(a.Hand.Group("edge"))
	public.Addresses = []string{a.Cloud.Address(a.Hand.PublicIP("edge", "dns"))}
	private.Addresses = []string{"10.224.200.1"}

	config := declare(dns, public.Addresses[0]) + declare("db/postgres", private.Addresses[0])
	w := s.Workspace().Config(config)
	w.Apply().OK()
	a.RequireServed(public)
	a.RequireServed(private)
	check.Same(t, "controller", w.State()[resourceDNS]["controller"], "azure")
	check.Same(t, "the public IP's group", s.Service(dns).Annotations[azurecluster.GroupAnnotation], "edge")
	mark := s.Journal.Len()
	w.Plan().Empty().Quiet()
	check.Same(t, "requests to Azure in a plan", len(s.Journal.Since(mark).By(journal.Provider)), 2)

	dropFrontend(a, a.LoadBalancerID(), public.Prefix)
	dropFrontend(a, a.InternalLoadBalancerID(), private.Prefix)
	servedNow(s, dns, public.Addresses[0])
	w.Config(s.Provider(story.Without("azure")) + config).Plan().Empty().Quiet()
	w.Config(s.Provider(a.SettingWithRole(arm.NoAccess)) + config).Plan().Does(nil).Warned(unchecked("AuthorizationFailed"))
	w.Config(s.Provider(a.SettingWithRole(arm.Reader)) + config).Apply().
		Does(map[string]string{resourceDNS: "update", "lbfrontend_service_address.db": "update"})
	a.RequireServed(public)
	a.RequireServed(private)
	w.Plan().Empty()
}

func TestOnAzureHarmfulMovesAreRefused(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	served := map[string]story.AzureService{}
	for _, name := range []string{"unknown", "elsewhere", "dragged", "jammed", "port", "host", "guest"} {
		port := int32(80)
		if name == "guest" {
			port = 443
		}
		served[name] = a.Serve(kube.LoadBalancer(name+"/web", nil, port))
	}
	lb, frontend := a.LoadBalancerID(), func(name string) string { return arm.ChildID(a.LoadBalancerID(), arm.Frontends, name) }
	free, foreign := a.Hand.PublicIP(a.Group, "free"), a.Hand.PublicIP(a.Group, "foreign")
	spare, busy := a.Hand.PublicIP(a.Group, "spare"), a.Hand.PublicIP(a.Group, "busy")
	a.Hand.LoadBalancer(a.Group, "somebodys", arm.PublicFrontend("front", foreign))
	a.Hand.Add(lb, arm.Frontends, arm.PublicFrontend("spare", spare), arm.PublicFrontend("busy", busy))
	a.Hand.Add(lb, arm.NATRules,
		arm.Rule("lbfrontend-pin-0000000001", frontend(served["dragged"].Prefix), 65534),
		arm.Rule("lbfrontend-pin-0000000002", frontend(served["jammed"].Prefix), 65534),
		arm.Rule("admin", frontend("busy"), 80))

	internal := map[string]string{azurecluster.InternalAnnotation: "true"}
	a.Serve(kube.LoadBalancer("private/web", internal))
	a.Hand.Interface(a.Group, "machine", a.SubnetID(azurecluster.NodeSubnet), "10.224.200.1")

	unwritten, w := noWrites(s), s.Workspace()
	wants := []story.Want{
		onAddresses("Public IP not found.*203.0.113.99"),
		onAddresses("Public IP is in use.*load balancer .somebodys"),
		onAddresses(`pinned.*dragged/web.*would move too.*retain = "address"`),
		onAddresses("pinned.*jammed/web.*no later change"),
		onAddresses(`Port is taken.*80/TCP.*"admin"`),
		onAddresses(`address is taken.*network interface "machine"`),
	}
	w.Config(declare("unknown/web", "203.0.113.99") + declare("elsewhere/web", a.Cloud.Address(foreign)) +
		declare("dragged/web", a.Cloud.Address(free)) + declare("jammed/web", a.Cloud.Address(spare)) +
		declare("port/web", a.Cloud.Address(busy)) + declare("private/web", "10.224.200.1")).Plan().OK().Warned(wants...)
	w.ApplySaved().Refused(wants...)
	unwritten()

	// A pinned frontend may be asked for by the Service that has it, and an address on the load balancer may be shared.
	w.Config(declare("dragged/web", served["dragged"].Address) + declare("guest/web", served["host"].Address)).Apply().OK()
	servedNow(s, "guest/web", served["host"].Address)
	w.Config(declare("host/web", a.Cloud.Address(free))).Plan().Warned(onAddresses("frontend is shared.*of Service guest/web"))
}

func TestOnAzureThePlanSaysThatAMoveDeletesTheAllocatedAddress(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	allocated := a.Serve(kube.LoadBalancer(dns, nil))
	first, second := a.Cloud.Address(a.Hand.PublicIP(a.Group, "first")), a.Cloud.Address(a.Hand.PublicIP(a.Group, "second"))
	deleted := onAddresses("public IP will be deleted.*" + allocated.Address + `.*retain = "address"`)
	w := s.Workspace()

	w.Config(declare(dns, allocated.Address)).Apply().OK().Warned(onAddresses("does not protect the public IP"))
	w.Config(declare(dns, "${terraform_data.ip.output}") + fmt.Sprintf(`resource "terraform_data" "ip" { input = %q }`, first)).Plan().OK().Warned(deleted)
	w.Config(declare(dns, first)).Apply().OK().Warned(deleted)
	check.Same(t, "the allocated public IP being gone", a.Cloud.Get(allocated.PublicIPID) == nil, true)
	w.Config(declare(dns, second)).Plan().Quiet()
}

func TestOnAzureAServiceMovesFromItsRetainedAddressToAFrontendOfTerraforms(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	served := a.Serve(kube.LoadBalancer(dns, nil))
	a.AllowUntagging(served.PublicIPID)
	chosen := a.Hand.PublicIP(a.Group, "chosen")
	retaining := func(retain string) string {
		return fmt.Sprintf(`
			resource "lbfrontend_azure_service_frontend" "old" {
			  resource_group_name = %q
			  service             = %q
			  retain              = %q
			}
			resource "lbfrontend_azure_frontend" "new" {
			  load_balancer_id     = %q
			  name                 = "chosen"
			  public_ip_address_id = %q
			}
		`, a.Group, dns, retain, a.LoadBalancerID(), chosen)
	}
	move := declare(dns, "${lbfrontend_azure_frontend.new.ip_address}", "depends_on = [lbfrontend_azure_service_frontend.old]")
	w := s.Workspace()
	w.Config(retaining("frontend")).Apply().OK()

	unwritten := noWrites(s)
	w.Config(retaining("frontend") + move).Apply().Refused(onAddresses(`pinned.*no later change.*retain = "address"`))
	unwritten()

	w.Config(retaining("address") + move).Apply().OK()
	served.Addresses = []string{a.Cloud.Address(chosen)}
	a.RequireServed(served)
	a.RequireNames(a.LoadBalancerID(), arm.Frontends, "chosen")
	check.Same(t, "the retained address", a.Cloud.Address(served.PublicIPID), served.Address)
	w.Plan().Does(nil).Warned(story.Want{Text: "has left its retained address"})
}

func TestOnAzureLeftoverRequestsDualStackAndSides(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	ip := func(name string) string { return a.Cloud.Address(a.Hand.PublicIP(a.Group, name)) }
	named, inSpec := ip("named"), kube.LoadBalancer("spec/web", nil)
	inSpec.Spec.LoadBalancerIP = ip("in-spec")
	services := map[string]*corev1.Service{
		"name/web": asking("name/web", azurecluster.IPNameAnnotation, "named"),
		"spec/web": inSpec,
		"dual/web": dualStack(kube.LoadBalancer("dual/web", nil)),
		"side/web": kube.LoadBalancer("side/web", nil),
	}
	wanted := map[string][]string{
		"name/web": {ip("for-name")},
		"spec/web": {ip("for-spec")},
		"dual/web": {ip("for-dual"), a.Cloud.Address(a.Hand.PublicIPv6(a.Group, "for-dual6"))},
		"side/web": {"10.224.200.1"},
	}
	config, served := "", map[string]story.AzureService{}
	for name, svc := range services {
		served[name] = a.Serve(svc)
		config += declare(name, strings.Join(wanted[name], " "), "force = true")
	}

	// The name of a public IP would win as soon as the controller had to make the frontend again.
	w := s.Workspace()
	w.Config(declare("name/web", wanted["name/web"][0])).Plan().Warned(onAddresses("azure-pip-name.*set by helm"))
	servedNow(s, "name/web", named)

	w.Config(config).Apply().OK()
	for name, svc := range served {
		svc.Addresses = wanted[name]
		a.RequireServed(svc)
	}
	check.Same(t, "the name of the public IP", s.Service("name/web").Annotations[azurecluster.IPNameAnnotation], "")
	w.Plan().Empty().Quiet()
}

func TestAnnotationsGetANewServiceItsAddressOnAzure(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	a.Rights.Grant(a.Hand.Group("edge"), a.SubnetID(azurecluster.FrontendSubnet))
	public := a.Cloud.Address(a.Hand.PublicIP("edge", "dns"))

	w := s.Workspace().Config(s.Provider(story.Without("kubernetes")) + annotationsBlock("public", "azure", fmt.Sprintf("%q", public)) +
		annotationsBlock("private", "Azure", `"10.50.1.30"`, fmt.Sprintf("subnet_ids = [%q]", a.SubnetID(azurecluster.FrontendSubnet)+"/")))
	w.Apply().Quiet()
	a.Serve(kube.LoadBalancer(dns, annotationsIn(w, "public")), public)
	a.Serve(kube.LoadBalancer("db/postgres", annotationsIn(w, "private")), "10.50.1.30")

	w.Config(annotationsBlock("none", "azure", `"203.0.113.99"`)+annotationsBlock("mixed", "azure", fmt.Sprintf(`%q, "fd00:50::9"`, public))).Plan().
		Refused(onAddresses("Public IP not found"), onAddresses("must both be private"))
}

func TestOnAzureAMoveOntoHAPortsIsRefused(t *testing.T) {
	s := story.New(t)
	a := s.Azure(story.AzureOptions{})
	a.Serve(kube.LoadBalancer(dns, map[string]string{azurecluster.InternalAnnotation: "true"}))
	lb := a.InternalLoadBalancerID()
	a.Hand.Add(lb, arm.Frontends, arm.PrivateFrontend("firewall", a.SubnetID(azurecluster.NodeSubnet), "10.224.200.1"))
	a.Hand.Add(lb, arm.Rules, arm.Rule("every-port", arm.ChildID(lb, arm.Frontends, "firewall"), 0).Set("properties.protocol", "All"))
	defer noWrites(s)()

	w, taken := s.Workspace().Config(declare(dns, "10.224.200.1")), onAddresses(`Port is taken.*"every-port"`)
	w.Plan().OK().Warned(taken)
	w.ApplySaved().Refused(taken)
}
