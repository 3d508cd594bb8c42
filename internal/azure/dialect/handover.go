package dialect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// custodian is the dialect together with what a handover needs of Azure.
type custodian struct {
	controller
	live Live
}

var _ dialect.Custodian = custodian{}

// MayRest keeps a Service on its side of public and private. One that waits on a private address comes back by itself.
func (custodian) MayRest(leaving, resting []netip.Addr) bool {
	return looksPrivate(leaving[0]) == looksPrivate(resting[0])
}

// Marks keeps the DNS label with its public IP: the controller gives a public IP the label that its Service's annotation has.
// For a private address it names the subnet, where the Service would otherwise look in another.
func (c custodian) Marks(ctx context.Context, side dialect.Side, addresses []netip.Addr) (cluster.Fields, error) {
	here, err := c.live.siteOf(ctx, side)
	if err != nil {
		return nil, err
	}
	fields := heldBy(side.Service, model.AnnotationSubnet)
	if ip := here.PublicIP(addresses[0]); ip != nil {
		label, annotated := side.Service.Annotations[model.AnnotationDNSLabel]
		switch {
		case annotated && strings.EqualFold(label, ip.DNSLabel):
			fields[cluster.Annotation(model.AnnotationDNSLabel)] = label
		case annotated || ip.DNSLabel != "":
			fields[cluster.Annotation(model.AnnotationDNSLabel)] = ip.DNSLabel
		}
		return fields, nil
	}
	wanted, exists := here.Frontend(addresses[0])
	present, _ := here.present()
	if exists && (present.Frontend == nil || !present.Frontend.Address.Subnet.Equal(wanted.Frontend.Address.Subnet)) {
		fields[cluster.Annotation(model.AnnotationSubnet)] = wanted.Frontend.Address.Subnet.ChildName
	}
	return fields, nil
}

// heldBy returns those of the annotations that the provider has applied to the Service. A request that left them out would remove them.
func heldBy(svc *cluster.Live, annotations ...string) cluster.Fields {
	fields := cluster.Fields{}
	for _, key := range annotations {
		if value, held := svc.Applied()[cluster.Annotation(key)]; held {
			fields[cluster.Annotation(key)] = value
		}
	}
	return fields
}

// Aside moves a public Service to the internal load balancer. That needs no spare public IP, and leaves a pinned frontend
// alone. To ask for no address would not do: the Service would fall back to its own public IP, which may be the one that moves.
func (c custodian) Aside(ctx context.Context, passage dialect.Passage) (cluster.Fields, error) {
	here, err := c.live.siteOf(ctx, passage.From)
	if err != nil {
		return nil, err
	}
	svc := passage.From.Service
	fields := heldBy(svc, model.AnnotationSubnet, model.AnnotationResourceGroup)
	ip := here.PublicIP(passage.Addresses[0])
	if ip == nil {
		return fields, here.askForFreeAddresses(ctx, passage, fields)
	}
	if svc.LoadBalancerIP != "" {
		fields[cluster.LoadBalancerIP] = ""
	}
	blank(fields, svc, model.AnnotationIPv4, model.AnnotationIPv6, model.AnnotationPublicIPName, model.AnnotationPublicIPv6)
	held, isHeld := here.frontendAt(ip.IP)
	_, madeFor, _ := ip.MadeByController()
	if isHeld && here.wouldBeLast(passage, held) && madeFor != svc.CloudName() {
		// A public IP of its own keeps a frontend on the load balancer, so that the old frontend can go.
		blank(fields, svc, model.AnnotationResourceGroup, model.AnnotationDNSLabel)
		return fields, nil
	}
	fields[cluster.Annotation(model.AnnotationInternal)] = "true"
	return fields, nil
}

// blank empties those of the annotations that the Service has. The controller takes an empty one for none.
func blank(fields cluster.Fields, svc *cluster.Live, annotations ...string) {
	for _, key := range annotations {
		if _, found := svc.Value(cluster.Annotation(key)); found {
			fields[cluster.Annotation(key)] = ""
		}
	}
}

// askForFreeAddresses chooses for a private Service. One that asks for nothing keeps the address that it has.
func (s site) askForFreeAddresses(ctx context.Context, passage dialect.Passage, fields cluster.Fields) error {
	fields[cluster.Annotation(model.AnnotationInternal)] = "true"
	for _, addr := range passage.Addresses {
		at, known := s.frontendAt(addr)
		if !known {
			at, known = s.present()
		}
		if !known || !at.Frontend.Address.IsPrivate() {
			return &refusal.Error{
				Summary: "The holder has no address to go to",
				Detail:  fmt.Sprintf("Service %s needs another private address when it leaves %s. Azure does not show its subnet.", s.svc.Name, addr),
				Cure:    "Give that candidate standby_addresses.",
			}
		}
		spec := edit.FrontendSpec{Address: model.Address{Subnet: at.Frontend.Address.Subnet, Family: address.FamilyOf(addr)}}
		view := owners.NewView(at.View.LoadBalancer, s.PublicIPs, s.census)
		placer := private.Placer{Client: s.reader.Client, Reserved: &private.Reservations{}, View: view, Freshness: passage.From.Freshness}
		free, _, err := placer.Place(ctx, spec)
		if err != nil {
			return refusal.Map(err, func(refused *refusal.Error) { refused.Argument = nil })
		}
		maps.Copy(fields, target{addr: free.Private, private: true}.fields())
	}
	return nil
}

func (c custodian) Secure(ctx context.Context, passage dialect.Passage, others, known []netip.Addr) error {
	here, err := c.live.siteOf(ctx, passage.To)
	if err != nil {
		return err
	}
	var custody frontend.Custody
	for _, addr := range slices.Concat(passage.Addresses, others) {
		if ip := here.PublicIP(addr); ip != nil {
			custody.PublicIPs = append(custody.PublicIPs, ip.ID)
			_, _, made := ip.MadeByController()
			custody.MayBeCached = custody.MayBeCached || made && !slices.Contains(known, addr)
		}
	}
	// The controller refuses a Service that configures a private link service of another's.
	for _, addr := range passage.Addresses {
		if at, exists := here.frontendAt(addr); exists && strings.EqualFold(here.svc.Annotations[model.AnnotationPrivateLink], "true") {
			custody.Linked, custody.LinkOwner = []armid.ID{at.ID()}, here.svc.Name
		}
	}
	return custody.Secure(ctx, here.reader)
}

// Clear sends no request within one cluster, where the successor takes the frontend as it is.
func (c custodian) Clear(ctx context.Context, passage dialect.Passage) error {
	if !passage.Crosses || passage.From.Service == nil {
		return nil
	}
	here, errSite := c.live.siteOf(ctx, passage.From)
	ignore, errIgnore := c.live.Ignore(ctx)
	if err := errors.Join(errSite, errIgnore); err != nil {
		return err
	}
	for _, addr := range passage.Addresses {
		if at, exists := here.frontendAt(addr); exists {
			if err := frontend.Vacate(ctx, here.reader, at.View.LoadBalancer.ID, at.Frontend.Address, ignore); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish puts back the pins that went with the holder when it left a private address.
func (c custodian) Finish(ctx context.Context, passage dialect.Passage) error {
	if passage.Crosses || passage.From.Service == nil {
		return nil
	}
	here, err := c.live.siteOf(ctx, passage.From)
	if err != nil {
		return err
	}
	for _, addr := range passage.Addresses {
		at, exists := here.frontendAt(addr)
		if pins := here.pinsOnOwnFrontends(addr); exists && len(pins) > 0 {
			if err := frontend.MovePins(ctx, here.reader, at.View.LoadBalancer.ID, pins, at.Frontend.Address); err != nil {
				return err
			}
		}
	}
	return nil
}
