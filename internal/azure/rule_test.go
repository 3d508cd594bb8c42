package azure_test

import (
	"maps"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
)

func tcpRule(port int32) model.Rule {
	return model.Rule{
		Protocol: model.TCP, FrontendPort: port, BackendPort: port,
		IdleTimeout: model.DefaultIdleTimeout, Distribution: model.DefaultDistribution,
	}
}

func withRule(spec edit.FrontendSpec, key string, rule model.Rule) edit.FrontendSpec {
	rules := map[string]model.Rule{}
	maps.Copy(rules, spec.Rules)
	rules[key], spec.Rules = rule, rules
	return spec
}

func ruleName(spec edit.FrontendSpec, key string) string {
	return "lbfrontend-" + string(spec.Token) + "-" + key
}

func TestRulesBesideAServices(t *testing.T) {
	w := newPublicWorld(t)
	bare := w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	web := w.serve(newService("web", 80), publicLB, "ingress")

	full := model.Rule{
		Protocol: model.TCP, FrontendPort: 22, BackendPort: 2222, Pool: id(arm.ChildID(publicLB, arm.Pools, "kubernetes")),
		FloatingIP: true, TCPReset: true, DisableOutboundSNAT: true, IdleTimeout: 30, Distribution: model.SourceIP,
		Probe: model.Probe{Protocol: model.ProbeHTTP, Port: 8080, RequestPath: "/healthz?a=1&b=<2>", Interval: 5, Count: 3, Threshold: 2},
	}
	tcpProbe := full
	tcpProbe.Probe.Protocol, tcpProbe.Probe.RequestPath = model.ProbeTCP, ""
	spec := bare
	for _, rule := range []model.Rule{full, tcpProbe, tcpRule(23)} {
		counted := w.wantWrites(1)
		w.apply(updating(publicLB, spec, withRule(bare, "ssh", rule)))
		counted()
		spec = withRule(bare, "ssh", rule)
		wantEqual(t, "the rule", w.status(publicLB, spec).Rules["ssh"], rule)
	}
	w.wantNames(publicLB, arm.Probes, web.rule)

	w.apply(updating(publicLB, spec, bare))
	w.wantNames(publicLB, arm.Rules, web.rule)
}

func TestRuleDriftIsRepairedAndUnknownFieldsStay(t *testing.T) {
	w := newPublicWorld(t)
	spec := w.create(publicLB, withRule(publicClaim("ingress", w.hand.PublicIP(group, "ingress")), "ssh", tcpRule(22)))
	w.hand.Edit(publicLB, func(lb arm.Doc) {
		lb.Child(arm.Rules, ruleName(spec, "ssh")).Set("properties.backendPort", 99).Set("properties.futureOption", "on")
	})
	wantEqual(t, "the drifted port", w.status(publicLB, spec).Rules["ssh"].BackendPort, 99)

	request := updating(publicLB, spec, spec)
	request.Ignore = ignoring(ownership.Rule, "*") // No rule hides drift in a declared value.
	w.apply(request)
	rule := w.Get(publicLB).Child(arm.Rules, ruleName(spec, "ssh"))
	wantEqual(t, "the port", rule.Int("properties.backendPort"), 22)
	wantEqual(t, "the unknown field", rule.Text("properties.futureOption"), "on")
}

func TestRulesCanSwapPorts(t *testing.T) {
	w := newPublicWorld(t)
	spec := w.create(publicLB, withRule(withRule(publicClaim("ingress", w.hand.PublicIP(group, "ingress")), "a", tcpRule(1)), "b", tcpRule(2)))
	w.apply(updating(publicLB, spec, withRule(withRule(spec, "a", tcpRule(2)), "b", tcpRule(1))))
	wantEqual(t, "a's port", w.status(publicLB, spec).Rules["a"].FrontendPort, 2)
}

func TestRuleThatIsDroppedAndIgnoredIsLetGo(t *testing.T) {
	w := newPublicWorld(t)
	bare := publicClaim("ingress", w.hand.PublicIP(group, "ingress"))
	request := updating(publicLB, w.create(publicLB, withRule(bare, "ssh", tcpRule(22))), bare)
	request.Ignore = ignoring(ownership.Rule, "ssh")
	result := w.apply(request)
	w.wantNames(publicLB, arm.Rules, ruleName(bare, "ssh"))
	wantEqual(t, "the number of rules in the state", len(edit.StatusOn(result.View, bare, nil, request.Ignore).Rules), 0)
}

func TestRuleRefusals(t *testing.T) {
	w := newPublicWorld(t)
	ip := w.hand.PublicIP(group, "ingress")
	spec := w.create(publicLB, publicClaim("ingress", ip))
	w.serve(newService("web", 80), publicLB, "ingress")
	w.hand.Add(publicLB, arm.NATRules, arm.Rule("rdp", frontendID(publicLB, "ingress"), 3389))
	adding := func(rule model.Rule) edit.Request { return updating(publicLB, spec, withRule(spec, "mine", rule)) }

	w.refuses(adding(tcpRule(80)), "rules.mine.frontend_port", "Service default/web")
	w.refuses(adding(tcpRule(3389)), "rules.mine.frontend_port", `NAT rule "rdp"`)

	pooled := tcpRule(22)
	pooled.Pool = id(arm.ChildID(publicLB, arm.Pools, "missing"))
	w.refuses(adding(pooled), "rules.mine", `no backend pool "missing"`)
	pooled.Pool = id(arm.ChildID(internalLB, arm.Pools, "kubernetes"))
	w.refuses(adding(pooled), "rules.mine.backend_address_pool_id", "another load balancer")

	otherProtocol := tcpRule(80)
	otherProtocol.Protocol = model.UDP
	w.apply(adding(otherProtocol))
}

func TestPortOfAPendingServiceIsRefused(t *testing.T) {
	w := newPublicWorld(t)
	ip := w.hand.PublicIP(group, "ingress")
	pending := newService("pending", 443)
	pending.Annotations = map[string]string{model.AnnotationIPv4: w.Address(ip)}
	w.cluster.Put(pending)
	w.refuses(creating(publicLB, withRule(publicClaim("ingress", ip), "tls", tcpRule(443))), "rules.tls.frontend_port", "Service default/pending")
}

func TestHAPortsRule(t *testing.T) {
	w := newInternalWorld(t)
	everyPort := tcpRule(0)
	everyPort.Protocol = model.All
	w.create(internalLB, withRule(privateClaim("firewall", ""), "all", everyPort))

	web := w.servePrivate("web", "")
	w.refuses(creating(internalLB, withRule(privateClaim("web", web.Addresses[0].String()), "all", everyPort)), "rules.all.frontend_port", "default/web")
}
