package azure_test

import (
	"net/http"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// sshRule sends port 22 to a load balancer's pool "nodes".
func sshRule(loadBalancerID string) args {
	return args{"protocol": "Tcp", "frontend_port": 22, "backend_port": 22, "backend_address_pool_id": arm.ChildID(loadBalancerID, arm.Pools, "nodes")}
}

func TestRulesBesideAServices(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	w.azure.Hand.Add(w.public, arm.Pools, arm.Pool("nodes"))
	ip, _ := w.publicIP("web")
	config := func(rules args) string { return block(frontend, w.onPublicIP(ip).with(args{"rules": rules})) }
	ssh := sshRule(w.public).with(args{"probe": args{"port": 22}})
	onPort80 := sshRule(w.public).with(args{"frontend_port": 80, "backend_port": 8080})

	var created cli.Attributes
	var service story.AzureService
	var unchanged func()
	w.Run(
		resource.TestStep{Config: config(args{"ssh": ssh}), Check: story.Capture(frontend, &created)},
		w.Warned(w.Refused(story.Apply, resource.TestStep{
			PreConfig: func() {
				service = w.serveOn(created, "default/web", 80)
				unchanged = w.azure.Unchanged()
			},
			Config: config(args{"ssh": ssh, "http": onPort80}),
		}, on(`rules["http"].frontend_port`, "default/web")), naming("default/web")),
		resource.TestStep{
			PreConfig: func() { unchanged() },
			Config:    config(args{"quic": onPort80.with(args{"protocol": "Udp"})}),
			Check: then(func() {
				w.equal("the protocol on port 80", w.ownRule(w.public, 80).Text("properties.protocol"), "Udp")
				w.equal("the dropped rule", w.ownRule(w.public, 22), arm.Doc(nil))
				w.azure.RequireNames(w.public, arm.Probes, service.Prefix+"-TCP-80")
			}),
		},
	)
	w.azure.RequireNames(w.public, arm.Rules, service.Prefix+"-TCP-80")
	w.azure.RequireServed(service)
}

func TestRuleOptionsReachAzureAndDriftIsRepaired(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	w.azure.Hand.Add(w.public, arm.Pools, arm.Pool("nodes"))
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(ip).with(args{"rules": args{"ssh": sshRule(w.public).with(args{
		"floating_ip_enabled": true, "tcp_reset_enabled": true, "disable_outbound_snat": true,
		"idle_timeout_in_minutes": 15, "load_distribution": "SourceIP",
		"probe": args{"protocol": "Http", "port": 8080, "request_path": "/healthz", "interval_in_seconds": 10, "probe_threshold": 3},
	})}})))
	requireOptions := func() {
		rule := w.ownRule(w.public, 22).At("properties")
		probe := w.azure.Cloud.Get(rule.Text("probe.id")).At("properties")
		w.equal("the rule",
			[]any{rule.Flag("enableFloatingIP"), rule.Flag("enableTcpReset"), rule.Flag("disableOutboundSnat"), rule.Int("idleTimeoutInMinutes"), rule.Text("loadDistribution")},
			[]any{true, true, true, 15, "SourceIP"})
		w.equal("the probe",
			[]any{probe.Text("protocol"), probe.Int("port"), probe.Text("requestPath"), probe.Int("intervalInSeconds"), probe.Int("probeThreshold")},
			[]any{"Http", 8080, "/healthz", 10, 3})
	}
	workspace.Apply().OK()
	requireOptions()

	for _, drift := range []func(lb, rule, probe arm.Doc){
		func(_, rule, _ arm.Doc) { rule.Set("properties.idleTimeoutInMinutes", 4) },
		func(_, _, probe arm.Doc) { probe.Set("properties.requestPath", "/") },
		func(lb, rule, _ arm.Doc) { lb.Remove(arm.Rules, rule.Name()) },
	} {
		w.azure.Hand.Edit(w.public, func(lb arm.Doc) { drift(lb, lb.Children(arm.Rules)[0], lb.Children(arm.Probes)[0]) })
		workspace.Apply().Does(does(frontend, "update"))
		requireOptions()
	}
	workspace.Plan().Empty()
}

func TestOutsideClaimsKeepAFrontend(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	w.makeInternal()
	hand, group := w.azure.Hand, w.azure.Group
	config := block(frontend+"_linked", w.inSubnet("linked"))
	for _, name := range []string{"natted", "outbound", "global", "free"} {
		ip, _ := w.publicIP(name)
		config += block(frontend+"_"+name, w.onPublicIP(ip).with(args{"name": name}))
	}
	workspace := w.Workspace().Config(config)
	workspace.Apply().OK()

	public := func(name string) string { return arm.ChildID(w.public, arm.Frontends, name) }
	hand.PrivateLinkService(group, "the-link", arm.ChildID(w.internal, arm.Frontends, "linked"), w.subnet)
	hand.Group("worldwide")
	hand.CrossRegionLoadBalancer("worldwide", "the-global", public("global"))
	hand.Edit(w.public, func(lb arm.Doc) {
		lb.Add(arm.NATRules, arm.Rule("the-nat-rule", public("natted"), 3389)).Add(arm.Pools, arm.Pool("nodes")).
			Add(arm.OutboundRules, arm.OutboundRule("the-outbound-rule", public("outbound"), arm.ChildID(w.public, arm.Pools, "nodes")))
	})

	workspace.Destroy().OK().Warned(naming("the-link"), naming("the-global"), naming("the-nat-rule"), naming("the-outbound-rule"))
	w.requireFrontends(w.public, "other", "natted", "outbound", "global")
	w.requireFrontends(w.internal, "other", "linked")
	w.requirePinned(w.public)
	// That Azure would refuse such a removal is only assumed, so the provider must not try.
	w.equal("refused writes", len(w.Journal.Requests().By(journal.Provider).Where(func(r journal.Request) bool { return r.Status == http.StatusBadRequest })), 0)
}

func TestALoadBalancerWithANATPoolCannotBePinned(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	w.azure.Hand.Add(w.public, arm.NATPools, arm.NATPool("legacy", arm.ChildID(w.public, arm.Frontends, "other"), 50000, 50009))
	ip, _ := w.publicIP("web")
	defer w.azure.Unchanged()()
	refused(w.Workspace().Config(block(frontend, w.onPublicIP(ip))), naming("NAT pool", "retain"))
}
