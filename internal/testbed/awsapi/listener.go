package awsapi

import (
	"slices"
	"strings"
)

const maxListeners = 50

// Listener forwards one port of a load balancer to a target group.
type Listener struct {
	ARN, LoadBalancerARN      string
	Port                      int
	Protocol, TargetGroupARN  string
	CertificateARN, SSLPolicy string
	Tags                      Tags
}

// targetProtocols gives, for each listener protocol, the target group protocols that it can forward to.
var targetProtocols = map[string][]string{
	"TCP":     {"TCP", "TCP_UDP"},
	"TLS":     {"TCP", "TLS"},
	"UDP":     {"UDP", "TCP_UDP"},
	"TCP_UDP": {"TCP_UDP"},
	"HTTP":    {"HTTP", "HTTPS"},
	"HTTPS":   {"HTTP", "HTTPS"},
}

// Listener finds a listener by its ARN.
func (a *Account) Listener(arn string) (*Listener, error) {
	if !strings.HasPrefix(arn, elbARN("listener/")) {
		return nil, invalid("'%s' is not a valid listener ARN", arn)
	}
	if listener := find(a.Listeners, func(l Listener) bool { return l.ARN == arn }); listener != nil {
		return listener, nil
	}
	return nil, refuse("ListenerNotFound", "One or more listeners not found")
}

// ListenersOf returns a load balancer's listeners, by port.
func (a *Account) ListenersOf(arn string) map[int]Listener {
	byPort := map[int]Listener{}
	for _, listener := range a.Listeners {
		if listener.LoadBalancerARN == arn {
			byPort[listener.Port] = listener
		}
	}
	return byPort
}

// CreateListener makes a listener. A repeat with equal settings returns the existing one.
func (a *Account) CreateListener(listener Listener) (Listener, error) {
	lb, err := a.LoadBalancer(listener.LoadBalancerARN)
	if err != nil {
		return listener, err
	}
	siblings := a.ListenersOf(lb.ARN)
	if old, ok := siblings[listener.Port]; ok && old.Protocol == listener.Protocol && old.TargetGroupARN == listener.TargetGroupARN {
		return old, nil
	}
	if len(siblings) >= maxListeners {
		return listener, refuse("TooManyListeners", "The quota for the number of listeners per load balancer has been reached")
	}
	if err := a.checkListener(listener); err != nil {
		return listener, err
	}
	if listener.Tags, err = Tags(nil).with(listener.Tags); err != nil {
		return listener, err
	}
	listener.ARN = elbARN("listener/" + lb.path() + "/" + a.newID())
	a.Listeners = append(a.Listeners, listener)
	return listener, nil
}

// ModifyListener stores changed in place of the listener with its ARN.
func (a *Account) ModifyListener(changed Listener) error {
	listener, err := a.Listener(changed.ARN)
	if err != nil {
		return err
	}
	if err := a.checkListener(changed); err != nil {
		return err
	}
	*listener = changed
	return nil
}

// DeleteListener deletes a listener. Unlike an absent load balancer, an absent listener is an error.
func (a *Account) DeleteListener(arn string) error {
	if _, err := a.Listener(arn); err != nil {
		return err
	}
	a.Listeners = slices.DeleteFunc(a.Listeners, func(l Listener) bool { return l.ARN == arn })
	return nil
}

func (a *Account) checkListener(listener Listener) error {
	lb, err := a.LoadBalancer(listener.LoadBalancerARN)
	if err != nil {
		return err
	}
	group, err := a.TargetGroup(listener.TargetGroupARN)
	if err != nil {
		return err
	}
	sibling, taken := a.ListenersOf(lb.ARN)[listener.Port]
	secure := listener.Protocol == "TLS" || listener.Protocol == "HTTPS"
	switch {
	case !validPort(listener.Port):
		return invalid("Port '%d' must be between 1 and 65535", listener.Port)
	case targetProtocols[listener.Protocol] == nil || strings.HasPrefix(listener.Protocol, "HTTP") != (lb.Type == TypeApplication):
		return invalid("Listener protocol '%s' is not supported by load balancers with type '%s'", listener.Protocol, lb.Type)
	case taken && sibling.ARN != listener.ARN:
		return refuse("DuplicateListener", "A listener already exists on this port for this load balancer")
	case secure != (listener.CertificateARN != ""):
		return invalid("A certificate must be specified for TLS and HTTPS listeners, and for no others")
	case !slices.Contains(targetProtocols[listener.Protocol], group.Protocol):
		return refuse("IncompatibleProtocols", "The listener and the target group '%s' have incompatible protocols", group.ARN)
	case group.VPCID != lb.VPCID:
		return misconfigured("The target group '%s' is in a different VPC than the load balancer", group.ARN)
	case slices.ContainsFunc(a.loadBalancersUsing(group.ARN), func(arn string) bool { return arn != lb.ARN }):
		return refuse("TargetGroupAssociationLimit", "The target group '%s' cannot be associated with more than one load balancer", group.ARN)
	}
	return nil
}

func validPort(port int) bool { return port >= 1 && port <= 65535 }
