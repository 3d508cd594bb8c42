package edit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

func (s FrontendSpec) checkPin(view *owners.View, frontend *model.Part) error {
	if view.LoadBalancer.IsGateway() {
		return &refusal.Error{
			Summary:  "This load balancer cannot take a pin",
			Detail:   "A pin is an inbound NAT rule. A Gateway load balancer accepts only HA ports rules.",
			Cure:     `Set retain = "address". No controller uses a Gateway load balancer, so the frontend is safe without a pin.`,
			Argument: s.Argument("retain"),
		}
	}
	if pools := view.LoadBalancer.Parts(ownership.NATPool); len(pools) > 0 {
		natPool := pools[0]
		return &refusal.Error{
			Summary:  "This load balancer cannot take a pin",
			Detail:   fmt.Sprintf("A pin is an inbound NAT rule. Azure accepts no new NAT rule while the load balancer has %s.", natPool),
			Unless:   "Unless this run removes the NAT pools first, the apply fails.",
			Cure:     `Set retain = "address". To keep the frontend too, add a rule to rules.`,
			Argument: s.Argument("retain"), Live: true,
		}
	}
	return s.checkPort(view, frontend, s.pinPorts(), s.Argument("pin_port"), ownership.NATRule)
}

func (s FrontendSpec) checkRule(view *owners.View, frontend *model.Part, key string) error {
	lb, rule, at := view.LoadBalancer, s.Rules[key], s.Argument("rules").Key(key)
	portErr := s.checkPort(view, frontend, rule.Ports(), at.Attribute("frontend_port"), ownership.Rule)
	switch {
	case rule.Pool.IsZero():
		return portErr
	case !rule.Pool.Parent().Equal(lb.ID):
		return &refusal.Error{
			Summary:  "The backend pool is on another load balancer",
			Detail:   fmt.Sprintf("A rule of load balancer %q cannot use a pool of load balancer %q.", lb.ID.Name, rule.Pool.Name),
			Cure:     "Use a pool of the frontend's load balancer.",
			Argument: at.Attribute("backend_address_pool_id"),
		}
	case lb.Part(ownership.FoldedKey(ownership.Pool, rule.Pool.ChildName)) == nil:
		return errors.Join(portErr, &refusal.Error{
			Summary:  "No such backend pool",
			Detail:   fmt.Sprintf("Load balancer %q has no backend pool %q.", lb.ID.Name, rule.Pool.ChildName),
			Unless:   "Unless this run creates the pool first, the apply fails.",
			Cure:     "Check the name, or create the pool, for example with backend_pools. The controller creates its own pool for the first Service.",
			Argument: at, Live: true,
		})
	default:
		return portErr
	}
}

// checkPort refuses ports that another's rule occupies, or that a Service on the frontend is about to.
func (s FrontendSpec) checkPort(view *owners.View, frontend *model.Part, ports model.Ports, argument refusal.Path, kind ownership.Kind) error {
	taken := func(holder string) error {
		return &refusal.Error{
			Summary:  "The port is taken",
			Detail:   fmt.Sprintf("On %s, %s is taken by %s.", frontend, ports, holder),
			Unless:   "Unless this run frees the port first, the apply fails.",
			Cure:     "Choose another port, or first remove what uses this port.",
			Argument: argument, Live: true, Obstacle: refusal.Obstacle{ID: fmt.Sprint(ports, " of ", frontend.Address.Identity())},
		}
	}
	for _, user := range view.Users(frontend) {
		if user.Token == s.Token || !user.Collides(kind, ports) {
			continue
		}
		if svc := view.Entry(user).Builtin.Workload; !svc.IsZero() {
			return taken(fmt.Sprintf("%s (%s)", svc, user))
		}
		return taken(user.String())
	}
	for _, svc := range view.Services(frontend) {
		for _, port := range svc.Ports {
			if ports.Overlaps(model.PortsOf(port)) {
				return taken("Service " + svc.Name.String())
			}
		}
	}
	return nil
}

func (s FrontendSpec) checkLimits(lb *model.LoadBalancer) error {
	over := func(count, limit int, what string, argument refusal.Path) error {
		if count <= limit {
			return nil
		}
		return &refusal.Error{
			Summary:  "The load balancer is full",
			Detail:   fmt.Sprintf("This change gives load balancer %q %d %s. Azure allows %d.", lb.ID.Name, count, what, limit),
			Unless:   "Unless this run first removes enough of them, the apply fails.",
			Cure:     "Remove what you do not need, or use another load balancer.",
			Argument: argument, Live: true,
		}
	}
	return errors.Join(
		over(len(lb.Parts(ownership.Frontend)), model.MaxFrontends, "frontends", s.Argument("load_balancer_id")),
		over(len(lb.Parts(ownership.Rule))+len(lb.Parts(ownership.NATRule)), model.MaxRules, "rules (load balancing rules, NAT rules and pins)", s.Argument("load_balancer_id")),
	)
}

// checkOutboundUse refuses a rule that would share the ports of an outbound rule's address.
func (s FrontendSpec) checkOutboundUse(view *owners.View, frontend *model.Part, key string) error {
	outbound := model.First(view.Users(frontend), func(user *model.Part) bool { return user.Key.Kind == ownership.OutboundRule })
	if outbound == nil || s.Rules[key].DisableOutboundSNAT {
		return nil
	}
	return &refusal.Error{
		Summary:  "An outbound rule uses this frontend",
		Detail:   fmt.Sprintf("The %s is used by %s. Azure does not allow another rule to send outbound traffic through the same frontend.", frontend, outbound),
		Unless:   "Unless this run first takes the frontend out of the outbound rule, the apply fails.",
		Cure:     "Set disable_outbound_snat = true.",
		Argument: s.Argument("rules").Key(key).Attribute("disable_outbound_snat"), Live: true,
	}
}

// checkRulesPerInterface counts the rules into the rule's pool, if that holds network interfaces. The load balancer has the rule already.
func (s FrontendSpec) checkRulesPerInterface(lb *model.LoadBalancer, key string) error {
	pool := lb.Part(ownership.FoldedKey(ownership.Pool, s.Rules[key].Pool.ChildName))
	if pool == nil || !slices.ContainsFunc(pool.Members, func(member model.Member) bool { return member.ID != "" }) {
		return nil
	}
	count := 0
	for _, rule := range lb.Parts(ownership.Rule) {
		if slices.Contains(rule.Uses, pool.Key) {
			count++
		}
	}
	if count <= model.MaxRulesPerInterface {
		return nil
	}
	return &refusal.Error{
		Summary: "The pool's machines have too many rules",
		Detail: fmt.Sprintf("With this rule, %d rules send traffic to the network interfaces in %s. Azure allows %d for each interface. "+
			"The ports of Services count too.", count, pool, model.MaxRulesPerInterface),
		Unless:   "Unless this run first removes enough rules, the apply fails.",
		Cure:     "Remove some ports, or use a pool with other machines.",
		Argument: s.Argument("rules").Key(key), Live: true,
	}
}

// checkBackendPort refuses a second rule for one port of one pool, which Azure allows only with floating IP.
// This request's own rules count as it declares them, since it may be moving them.
func (h holding) checkBackendPort(view *owners.View, key string) error {
	rule := h.spec.Rules[key]
	const cure = "Choose another backend_port, or set floating_ip_enabled = true."
	argument := h.spec.Argument("rules").Key(key).Attribute("backend_port")
	for _, spec := range h.Frontends {
		for otherKey, other := range spec.Rules {
			if itself := spec.Token == h.spec.Token && otherKey == key; !itself && rule.SharesBackendPort(other) {
				return &refusal.Error{
					Summary: "The backend port is taken",
					Detail:  fmt.Sprintf("Your rule %q also sends traffic to port %d of backend pool %q.", otherKey, rule.BackendPort, rule.Pool.ChildName),
					Cure:    cure, Argument: argument,
				}
			}
		}
	}
	for _, otherRule := range view.LoadBalancer.Parts(ownership.Rule) {
		if !rule.SharesBackendPort(otherRule.Rule) || h.Owns(otherRule.Token) {
			continue
		}
		if frontend := view.LoadBalancer.Part(otherRule.Used(ownership.Frontend)); frontend != nil {
			return &refusal.Error{
				Summary: "The backend port is taken",
				Detail:  fmt.Sprintf("Port %d of backend pool %q already gets traffic from %s.", rule.BackendPort, rule.Pool.ChildName, otherRule),
				Unless:  "Unless this run removes that rule first, the apply fails.",
				Cure:    cure, Argument: argument, Live: true,
				Obstacle: refusal.Obstacle{ID: frontend.Address.Identity(), Ours: otherRule.Token != ""},
			}
		}
	}
	return nil
}
