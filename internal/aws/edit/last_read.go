package edit

import (
	"maps"
	"net/netip"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// LastRead is what a refresh saw of a load balancer and its Service, as far as a Forecast needs it.
// It is kept in private state, so later versions must read its JSON.
type LastRead struct {
	Name           string            `json:"name"`
	Scheme         model.Scheme      `json:"scheme"`
	AddressType    model.AddressType `json:"ip_address_type"`
	SourceNAT      bool              `json:"source_nat,omitempty"`
	Zones          []zoneRead        `json:"zones"`
	Listeners      []listenerRead    `json:"listeners,omitempty"`
	SecurityGroups []string          `json:"security_groups,omitempty"`
	// Tags have their values only where the key is reserved. The others' values decide nothing.
	Tags model.Tags `json:"tags,omitempty"`

	// Present says that the cluster had the controller's workload. Service and Annotations are set if that is a Service.
	Present     bool              `json:"present,omitempty"`
	Service     string            `json:"service,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type zoneRead struct {
	SubnetID        string       `json:"subnet_id"`
	Name            string       `json:"name"`
	AllocationID    string       `json:"allocation_id,omitempty"`
	PublicIP        netip.Addr   `json:"public_ip,omitzero"`
	PrivateIP       netip.Addr   `json:"private_ip,omitzero"`
	IPv6            netip.Addr   `json:"ipv6,omitzero"`
	SourceNATPrefix netip.Prefix `json:"source_nat_prefix,omitzero"`
}

type listenerRead struct {
	Port         int32          `json:"port"`
	Protocol     model.Protocol `json:"protocol"`
	TargetGroups []model.ARN    `json:"target_groups,omitempty"`
	BoundService string         `json:"bound_service,omitempty"`
}

// NewLastRead records a load balancer that was read with its listeners and their Services.
func NewLastRead(lb model.LoadBalancer, hold owners.Hold) *LastRead {
	read := &LastRead{
		Name: lb.Name, Scheme: lb.Scheme, AddressType: lb.AddressType, SourceNAT: lb.SourceNAT,
		SecurityGroups: lb.SecurityGroups, Tags: lb.Tags.With(),
		Present: hold.Presence == workload.Present, Service: hold.Object.Ref.Service().String(),
		Annotations: maps.Clone(hold.Service.Annotations),
	}
	maps.DeleteFunc(read.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, model.AnnotationPrefix) })
	for key := range lb.Tags.Declarable() {
		read.Tags[key] = ""
	}
	for _, zone := range lb.Zones.Sorted() {
		read.Zones = append(read.Zones, zoneRead(zone))
	}
	for _, listener := range lb.Listeners {
		read.Listeners = append(read.Listeners, listenerRead{
			Port: listener.Port, Protocol: listener.Protocol, TargetGroups: listener.TargetGroups, BoundService: listener.BoundService.String(),
		})
	}
	return read
}

func (r LastRead) loadBalancer() model.LoadBalancer {
	lb := model.LoadBalancer{
		Name: r.Name, Scheme: r.Scheme, AddressType: r.AddressType, SourceNAT: r.SourceNAT,
		Zones: model.Zones{}, SecurityGroups: r.SecurityGroups, Tags: r.Tags,
	}
	for _, zone := range r.Zones {
		lb.Zones[zone.SubnetID] = model.Zone(zone)
	}
	for _, listener := range r.Listeners {
		bound, _ := workload.ParseName(listener.BoundService) // No Service gives the zero name.
		lb.Listeners = append(lb.Listeners, model.Listener{
			Port: listener.Port, Protocol: listener.Protocol, TargetGroups: listener.TargetGroups, BoundService: bound,
		})
	}
	return lb
}

// hold has only what the cluster said. Hold.On fills in the rest.
func (r LastRead) hold() owners.Hold {
	if !r.Present {
		return owners.Hold{}
	}
	name, _ := workload.ParseName(r.Service) // No Service gives the zero name.
	return owners.Hold{
		Presence: workload.Present, Object: workload.Object{Ref: workload.ServiceRef(name)},
		Service: workload.Service{Name: name, Annotations: r.Annotations},
	}
}
