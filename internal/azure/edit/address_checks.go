package edit

import (
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// CheckPublicIP refuses an address that something other than this load balancer uses, or that cannot be attached.
func (s FrontendSpec) CheckPublicIP(lb *model.LoadBalancer, ip *model.PublicIP) error {
	switch {
	case ip.Holder == "":
		return s.checkAttachable(lb, ip)
	case ip.HeldBy().Parent().Equal(lb.ID), s.landedElsewhere(lb, ip):
		return nil
	default:
		return &refusal.Error{
			Summary:  "The public IP is in use elsewhere",
			Detail:   fmt.Sprintf("The %s is used by %s.", ip, DescribeHolder(ip.Holder)),
			Unless:   "Unless this run frees the public IP first, the apply fails. That is normal when the same run moves it.",
			Cure:     "Detach it there, or choose another address. If you meant that load balancer, correct load_balancer_id.",
			Argument: s.AtAddress(), Live: true, Obstacle: refusal.Obstacle{ID: s.Address.Identity()}, Cause: &ElsewhereError{Holder: ip.Holder},
		}
	}
}

// landedElsewhere reports whether the controller has made the spec's frontend on another of the cluster's
// load balancers. With several standard load balancers, it chooses one by itself. The ip may be nil.
func (s FrontendSpec) landedElsewhere(lb *model.LoadBalancer, ip *model.PublicIP) bool {
	if ip == nil || !s.awaitsController(lb) {
		return false
	}
	holder := ip.HeldBy()
	_, controllers := workload.CloudNamePrefix(holder.ChildName)
	return controllers && holder.Is(armid.FrontendType) && holder.Group.Equal(lb.ID.Group) && !holder.Parent().Equal(lb.ID)
}

// checkAttachable judges a free address. If the controller attaches it, a fault would show only as a Service that stays pending.
func (s FrontendSpec) checkAttachable(lb *model.LoadBalancer, ip *model.PublicIP) error {
	isBasic := func(sku string) bool { return strings.EqualFold(sku, model.BasicSKU) }
	switch {
	case ip.State.Failed():
		// Azure's own refusal looks transient. The retries would delay every change that shares the write.
		return &refusal.Error{
			Summary:  "The public IP is in state Failed",
			Detail:   fmt.Sprintf("The last operation on %s failed. Azure does not attach a public IP in that state.", ip),
			Unless:   "Unless this run updates or replaces the public IP first, the apply fails.",
			Cure:     "Update the public IP, for example with az network public-ip update. Or choose another address.",
			Argument: s.AtAddress(), Live: true,
		}
	case !lb.Missing() && NormalizeLocation(ip.Location) != NormalizeLocation(lb.Location):
		return &refusal.Error{
			Summary:  "The public IP is in another region",
			Detail:   fmt.Sprintf("The %s is in %s, and load balancer %q is in %s.", ip, ip.Location, lb.ID.Name, lb.Location),
			Unless:   "Unless this run first puts both in the same region, the apply fails.",
			Cure:     "Use a public IP in the load balancer's region.",
			Argument: s.AtAddress(), Live: true,
		}
	case s.awaitsController(lb) && inAnotherSubscription(lb, ip):
		summary, detail, cure := otherSubscription(lb, ip)
		return &refusal.Error{
			Summary: summary, Detail: detail, Cure: cure,
			Unless:   "Unless this run first changes the load balancer so that Terraform can create the frontend, the apply fails.",
			Argument: s.AtAddress(), Live: true,
		}
	case s.creates(lb) && isBasic(ip.SKU) != isBasic(lb.SKU):
		return &refusal.Error{
			Summary:  "The public IP has another SKU",
			Detail:   fmt.Sprintf("The %s has the SKU %s, and load balancer %q has the SKU %s.", ip, ip.SKU, lb.ID.Name, lb.SKU),
			Unless:   "Unless this run first gives both the same SKU, the apply fails.",
			Cure:     "Use a public IP with the same SKU as the load balancer.",
			Argument: s.AtAddress(), Live: true,
		}
	default:
		return nil
	}
}

func inAnotherSubscription(lb *model.LoadBalancer, ip *model.PublicIP) bool {
	return !strings.EqualFold(ip.ID.Group.Subscription, lb.ID.Group.Subscription)
}

func otherSubscription(lb *model.LoadBalancer, ip *model.PublicIP) (summary, detail, cure string) {
	return "The public IP is in another subscription",
		fmt.Sprintf("The %s is in subscription %s. The controller looks only in the subscription of load balancer %q. So no Service can use this public IP.", ip, ip.ID.Group.Subscription, lb.ID.Name),
		fmt.Sprintf("For a Service, use a public IP in subscription %s.", lb.ID.Group.Subscription)
}

// CheckIPVersions refuses a new frontend if the load balancer would have only IPv6 ones after the whole request.
func (s FrontendSpec) CheckIPVersions(before, after *owners.View) error {
	if !s.creates(before.LoadBalancer) || !after.LoadBalancer.OnlyIPv6(after.PublicIPs) {
		return nil
	}
	return &refusal.Error{
		Summary:  "An IPv6 frontend needs an IPv4 one beside it",
		Detail:   fmt.Sprintf("With this frontend, load balancer %q has only IPv6 frontends. Azure does not allow that.", before.LoadBalancer.ID.Name),
		Unless:   "Unless this run adds an IPv4 frontend first, the apply fails.",
		Cure:     "Declare an IPv4 frontend too. If it is a separate resource, add it to the depends_on of this resource.",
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
