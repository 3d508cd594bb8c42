package edit

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// PinnedError is the cause of a refusal over another resource's pin or rules.
type PinnedError struct {
	Token model.Token
}

func (e *PinnedError) Error() string { return "held under token " + string(e.Token) }

// LostChoiceError is the cause of a refusal over a chosen address that another frontend took first.
type LostChoiceError struct {
	IP netip.Addr
}

func (e *LostChoiceError) Error() string { return e.IP.String() + " was taken after it was chosen" }

// checkAKS refuses to write a pin or a rule. One that is in place, from before
// AKS showed on the load balancer or from an import, stops nothing.
func (s FrontendSpec) checkAKS(lb *model.LoadBalancer, frontend *model.Part) error {
	var what, argument string
	switch {
	case !s.BarredByAKS(lb):
		return nil
	case s.lacksRule(lb, frontend):
		what, argument = "A rule", "rules"
	case s.lacksPin(lb, frontend):
		what, argument = "A pin", "retain"
	default:
		return nil
	}
	return &refusal.Error{
		Summary: "AKS manages this load balancer",
		Detail: fmt.Sprintf("AKS reconciles load balancer %q and has been seen to drop frontends that it does not know. "+
			"%s that is left pointing at a dropped frontend fails cluster and node pool updates with InvalidResourceReference.", lb.ID.Name, what),
		Cure:     `Use retain = "address" with no rules, which keeps the public IP, or accept the risk with allow_aks_writes = true.`,
		Argument: s.Argument(argument),
	}
}

// checkAdoption refuses to take a frontend that is somebody else's to declare.
func (h holding) checkAdoption(view *owners.View, frontend *model.Part) error {
	spec, lb := h.spec, view.LoadBalancer
	users := view.Users(frontend)
	foreign := model.First(users, func(p *model.Part) bool { return p.Token != "" && !h.Owns(p.Token) })
	marked := slices.ContainsFunc(users, func(p *model.Part) bool { return h.Owns(p.Token) })
	known := spec.Established || spec.AdoptOnly || marked || h.DeclaredBefore(frontend.Address)
	needsItAlone := len(spec.marks(lb)) > 0 || !spec.AdoptOnly && takenByAnother(view, spec, frontend)

	switch {
	case spec.Chosen && !marked && (foreign != nil || !strings.EqualFold(frontend.Name, spec.FrontendName())):
		return &refusal.Error{
			Summary:  "The address is taken",
			Detail:   fmt.Sprintf("The %s was free when it was chosen, and is now on %s.", spec.Address, frontend),
			Cure:     "Apply again, or give private_ip_address.",
			Argument: spec.AtAddress(), Live: true, Cause: &LostChoiceError{IP: spec.Address.Private},
		}
	case foreign != nil && (!known || !marked && needsItAlone):
		return &refusal.Error{
			Summary: "Another resource holds this frontend",
			Detail: fmt.Sprintf("The %s of load balancer %q is on %s, and %s shows that another lbfrontend resource holds it.",
				spec.Address, lb.ID.Name, frontend, foreign),
			Cure: "Declare an address in one resource only, and without create_before_destroy. " +
				"If that resource is gone, or an apply was interrupted, " + spec.importAdvice(lb, frontend),
			Argument: spec.AtAddress(), Live: true, Cause: &PinnedError{Token: foreign.Token},
		}
	case !known && frontend.CloudName == "" && !strings.EqualFold(frontend.Name, spec.FrontendName()):
		return &refusal.Error{
			Summary: "The address is on a frontend with another name",
			Detail: fmt.Sprintf("The %s of load balancer %q is on %s, which is neither the controller's nor named %q.",
				spec.Address, lb.ID.Name, frontend, spec.FrontendName()),
			Cure:     "Choose another address or, to take that frontend over, " + spec.importAdvice(lb, frontend),
			Argument: spec.AtAddress(), Live: true,
		}
	case !spec.Address.Subnet.Equal(frontend.Address.Subnet):
		return &refusal.Error{
			Summary:  "The address is in another subnet",
			Detail:   fmt.Sprintf("The %s is on %s, in subnet %s.", spec.Address, frontend, frontend.Address.Subnet),
			Cure:     "Give that subnet's ID, or choose another address.",
			Argument: spec.Argument("subnet_id"), Live: true,
		}
	case spec.Address.Zones != nil && !SameZones(spec.Address.Zones, frontend.Address.Zones):
		return &refusal.Error{
			Summary:  "The frontend has other zones",
			Detail:   fmt.Sprintf("The %s is on %s, whose zones are %q, and Azure cannot change a frontend's zones.", spec.Address, frontend, frontend.Address.Zones),
			Cure:     "Leave zones out, give the frontend's own, or choose another address and name.",
			Argument: spec.Argument("zones"), Live: true,
		}
	default:
		return nil
	}
}

// SameZones ignores order.
func SameZones(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (s FrontendSpec) importAdvice(lb *model.LoadBalancer, frontend *model.Part) string {
	switch {
	case s.Key != "":
		return fmt.Sprintf("use %q as its key here, or import it as a resource of its own:\n\n%s", frontend.Name,
			refusal.ImportBlock("lbfrontend_azure_frontend", lb.FrontendID(frontend).String()))
	case s.AdoptOnly:
		return "import this resource:\n\n" + refusal.ImportBlock("lbfrontend_azure_service_frontend", s.ImportID)
	default:
		return "import it:\n\n" + refusal.ImportBlock("lbfrontend_azure_frontend", lb.FrontendID(frontend).String())
	}
}

func (s FrontendSpec) checkName() error {
	if reserved, ok := model.Reserved(ownership.Frontend, s.FrontendName()); ok {
		return &refusal.Error{
			Summary: "Reserved frontend name",
			Detail: fmt.Sprintf("No frontend has the %s, so Terraform has to create one, but a frontend called %q would be the %s's (%s).",
				s.Address, s.FrontendName(), reserved.Owner, reserved.Reason),
			Cure:     "Choose a name of your own.",
			Argument: s.Argument("name"),
		}
	}
	return nil
}

// checkPrivacy refuses a private frontend beside public ones, and the reverse. One that it replaces does not count.
func (s FrontendSpec) checkPrivacy(lb *model.LoadBalancer) error {
	other := model.First(lb.Parts(ownership.Frontend), func(p *model.Part) bool {
		return p.Address.IsPrivate() != s.Address.IsPrivate() && !strings.EqualFold(p.Name, s.FrontendName())
	})
	if other == nil {
		return nil
	}
	argument := s.AtAddress()
	if s.Address.IsPrivate() {
		argument = s.Argument("subnet_id")
	}
	return &refusal.Error{
		Summary:  "Public and private frontends cannot share a load balancer",
		Detail:   fmt.Sprintf("Load balancer %q has %s, with %s, and this frontend would have %s.", lb.ID.Name, other, other.Address, s.Address),
		Cure:     fmt.Sprintf("Use the other load balancer of the pair: the controller puts public frontends on %q and private ones on %q.", lb.ClusterName(), lb.ClusterName()+model.InternalSuffix),
		Argument: argument, Live: true,
	}
}

func (s FrontendSpec) nameTaken(holder *model.Part, why string) *refusal.Error {
	detail := fmt.Sprintf("The load balancer already has %s, with %s.", holder, holder.Address)
	cure := "Choose another name, or declare the address that it has."
	if why != "" {
		detail += " It cannot be given another address, because " + why + "."
		cure = "Remove what keeps it, or fix the connection if the cluster could not be asked. Or choose another name."
	}
	return &refusal.Error{
		Summary: "The frontend's name is taken", Detail: detail,
		Cure:     cure,
		Argument: s.Argument("name"), Live: true,
	}
}

// checkNothingToHold refuses a pin for a frontend that the controller has yet to make.
func (s FrontendSpec) checkNothingToHold(lb *model.LoadBalancer) error {
	if len(s.marks(lb)) == 0 {
		return nil
	}
	return &refusal.Error{
		Summary:  "No frontend to pin",
		Detail:   fmt.Sprintf("Load balancer %q no longer has a frontend with %s.", lb.ID.Name, s.Address),
		Cure:     `Bring the Service back to that address, or set retain = "address".`,
		Argument: s.Argument("retain"), Live: true,
	}
}

func (s FrontendSpec) checkPin(view *owners.View, frontend *model.Part) error {
	if pools := view.LoadBalancer.Parts(ownership.NATPool); len(pools) > 0 {
		return &refusal.Error{
			Summary:  "This load balancer cannot take a pin",
			Detail:   fmt.Sprintf("A pin is an inbound NAT rule, and Azure accepts no new one while the load balancer has %s.", pools[0]),
			Cure:     `Set retain = "address". A rule of your own in rules also keeps the frontend.`,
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
			Cure:     "Give a pool of the frontend's own load balancer.",
			Argument: at.Attribute("backend_address_pool_id"),
		}
	case lb.Part(ownership.FoldedKey(ownership.Pool, rule.Pool.ChildName)) == nil:
		return errors.Join(portErr, &refusal.Error{
			Summary:  "No such backend pool",
			Detail:   fmt.Sprintf("Load balancer %q has no backend pool %q.", lb.ID.Name, rule.Pool.ChildName),
			Cure:     "Create the pool first, such as through backend_pools. The controller makes its own pool with the first Service.",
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
			Cure:     "Choose another port, or take this one off its holder first.",
			Argument: argument, Live: true,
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
			Detail:   fmt.Sprintf("Load balancer %q would have %d %s, and Azure allows %d.", lb.ID.Name, count, what, limit),
			Cure:     "Remove some, or use another load balancer.",
			Argument: argument, Live: true,
		}
	}
	return errors.Join(
		over(len(lb.Parts(ownership.Frontend)), model.MaxFrontends, "frontends", s.Argument("load_balancer_id")),
		over(len(lb.Parts(ownership.Rule))+len(lb.Parts(ownership.NATRule)), model.MaxRules, "load balancing and NAT rules, pins included", s.Argument("load_balancer_id")),
	)
}

// CheckPublicIP refuses an address that something other than this load balancer uses, or that cannot be attached.
func (s FrontendSpec) CheckPublicIP(lb armid.ID, ip *model.PublicIP) error {
	if ip.Holder == "" && ip.State.Failed() {
		// Azure's own refusal reads as a passing one, and would hold up every change that shares the write.
		return &refusal.Error{
			Summary:  "The public IP is in state Failed",
			Detail:   fmt.Sprintf("The last operation on %s failed, and Azure attaches only an address that is provisioned.", ip),
			Cure:     "Write it again, such as with az network public-ip update, or choose another address.",
			Argument: s.AtAddress(), Live: true,
		}
	}
	if ip.Holder == "" || ip.HeldBy().Parent().Equal(lb) {
		return nil
	}
	return &refusal.Error{
		Summary:  "The public IP is in use elsewhere",
		Detail:   fmt.Sprintf("The %s is used by %s.", ip, DescribeHolder(ip.Holder)),
		Cure:     "Detach it there first, or choose another address. If that is the load balancer you meant, correct the load balancer's ID.",
		Argument: s.AtAddress(), Live: true,
	}
}

// DescribeHolder names what uses an address, given the ID of its IP configuration.
func DescribeHolder(holder string) string {
	id := armid.Reference(&holder)
	switch {
	case id.Is(armid.FrontendType):
		return fmt.Sprintf("frontend %q of load balancer %q in resource group %q", id.ChildName, id.Name, id.Group.Name)
	case strings.EqualFold(id.Type, "networkInterfaces"):
		return fmt.Sprintf("network interface %q in resource group %q", id.Name, id.Group.Name)
	default:
		return holder
	}
}
