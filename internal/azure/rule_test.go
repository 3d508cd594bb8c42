package azure_test

import (
	"maps"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
)

func tcpRule(port int32) azure.Rule {
	return azure.Rule{
		Protocol: azure.TCP, FrontendPort: port, BackendPort: port,
		IdleTimeout: azure.DefaultIdleTimeout, Distribution: azure.DefaultDistribution,
	}
}

func withRule(claim azure.Claim, key string, rule azure.Rule) azure.Claim {
	rules := map[string]azure.Rule{}
	maps.Copy(rules, claim.Rules)
	rules[key], claim.Rules = rule, rules
	return claim
}

func ruleName(claim azure.Claim, key string) string {
	return "lbfrontend-" + string(claim.Token) + "-" + key
}

func TestRulesBesideAServices(t *testing.T) {
	w := newPublicWorld(t)
	bare := w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	web := w.serve(newService("web", 80), publicLB, "ingress")

	full := azure.Rule{
		Protocol: azure.TCP, FrontendPort: 22, BackendPort: 2222, Pool: id(arm.ChildID(publicLB, arm.Pools, "kubernetes")),
		FloatingIP: true, TCPReset: true, DisableOutboundSNAT: true, IdleTimeout: 30, Distribution: azure.SourceIP,
		Probe: azure.Probe{Protocol: azure.ProbeHTTP, Port: 8080, RequestPath: "/healthz?a=1&b=<2>", Interval: 5, Count: 3, Threshold: 2},
	}
	tcpProbe := full
	tcpProbe.Probe.Protocol, tcpProbe.Probe.RequestPath = azure.ProbeTCP, ""
	claim := bare
	for _, rule := range []azure.Rule{full, tcpProbe, tcpRule(23)} {
		counted := w.wantWrites(1)
		w.apply(updating(publicLB, claim, withRule(bare, "ssh", rule)))
		counted()
		claim = withRule(bare, "ssh", rule)
		wantEqual(t, "the rule", w.status(publicLB, claim).Rules["ssh"], rule)
	}
	w.wantNames(publicLB, arm.Probes, web.rule)

	w.apply(updating(publicLB, claim, bare))
	w.wantNames(publicLB, arm.Rules, web.rule)
}

func TestRuleDriftIsRepairedAndUnknownFieldsStay(t *testing.T) {
	w := newPublicWorld(t)
	claim := w.create(publicLB, withRule(publicClaim("ingress", w.hand.PublicIP(group, "ingress")), "ssh", tcpRule(22)))
	w.hand.Edit(publicLB, func(lb arm.Doc) {
		lb.Child(arm.Rules, ruleName(claim, "ssh")).Set("properties.backendPort", 99).Set("properties.futureOption", "on")
	})
	wantEqual(t, "the drifted port", w.status(publicLB, claim).Rules["ssh"].BackendPort, 99)

	u := updating(publicLB, claim, claim)
	u.Ignore = ignoring(ownership.Rule, "*") // No rule hides drift in a declared value.
	w.apply(u)
	rule := w.Get(publicLB).Child(arm.Rules, ruleName(claim, "ssh"))
	wantEqual(t, "the port", rule.Int("properties.backendPort"), 22)
	wantEqual(t, "the unknown field", rule.Text("properties.futureOption"), "on")
}

func TestRulesCanSwapPorts(t *testing.T) {
	w := newPublicWorld(t)
	claim := w.create(publicLB, withRule(withRule(publicClaim("ingress", w.hand.PublicIP(group, "ingress")), "a", tcpRule(1)), "b", tcpRule(2)))
	w.apply(updating(publicLB, claim, withRule(withRule(claim, "a", tcpRule(2)), "b", tcpRule(1))))
	wantEqual(t, "a's port", w.status(publicLB, claim).Rules["a"].FrontendPort, 2)
}

func TestRuleThatIsDroppedAndIgnoredIsLetGo(t *testing.T) {
	w := newPublicWorld(t)
	bare := publicClaim("ingress", w.hand.PublicIP(group, "ingress"))
	u := updating(publicLB, w.create(publicLB, withRule(bare, "ssh", tcpRule(22))), bare)
	u.Ignore = ignoring(ownership.Rule, "ssh")
	result := w.apply(u)
	w.wantNames(publicLB, arm.Rules, ruleName(bare, "ssh"))
	wantEqual(t, "the number of rules in the state", len(result.View.Status(bare, nil, u.Ignore).Rules), 0)
}

func TestRuleRefusals(t *testing.T) {
	w := newPublicWorld(t)
	ip := w.hand.PublicIP(group, "ingress")
	claim := w.create(publicLB, publicClaim("ingress", ip))
	w.serve(newService("web", 80), publicLB, "ingress")
	w.hand.Add(publicLB, arm.NATRules, arm.Rule("rdp", frontendID(publicLB, "ingress"), 3389))
	adding := func(rule azure.Rule) azure.Update { return updating(publicLB, claim, withRule(claim, "mine", rule)) }

	w.refuses(adding(tcpRule(80)), "rules.mine.frontend_port", "Service default/web")
	w.refuses(adding(tcpRule(3389)), "rules.mine.frontend_port", `NAT rule "rdp"`)

	pooled := tcpRule(22)
	pooled.Pool = id(arm.ChildID(publicLB, arm.Pools, "missing"))
	w.refuses(adding(pooled), "rules.mine", `no backend pool "missing"`)
	pooled.Pool = id(arm.ChildID(internalLB, arm.Pools, "kubernetes"))
	w.refuses(adding(pooled), "rules.mine.backend_address_pool_id", "another load balancer")

	otherProtocol := tcpRule(80)
	otherProtocol.Protocol = azure.UDP
	w.apply(adding(otherProtocol))
}

func TestPortOfAPendingServiceIsRefused(t *testing.T) {
	w := newPublicWorld(t)
	ip := w.hand.PublicIP(group, "ingress")
	pending := newService("pending", 443)
	pending.Annotations = map[string]string{azure.AnnotationIPv4: w.Address(ip)}
	w.cluster.Put(pending)
	w.refuses(creating(publicLB, withRule(publicClaim("ingress", ip), "tls", tcpRule(443))), "rules.tls.frontend_port", "Service default/pending")
}

func TestHAPortsRule(t *testing.T) {
	w := newInternalWorld(t)
	everyPort := tcpRule(0)
	everyPort.Protocol = azure.All
	w.create(internalLB, withRule(privateClaim("firewall", ""), "all", everyPort))

	web := w.servePrivate("web", "")
	w.refuses(creating(internalLB, withRule(privateClaim("web", web.Addresses[0].String()), "all", everyPort)), "rules.all.frontend_port", "default/web")
}
