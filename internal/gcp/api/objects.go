package api

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func decode(link string, number uint64, description string, uses ...string) model.Object {
	o := model.Object{ID: model.IDOf(link), Number: number, Note: model.NoteOf(description), Uses: idsOf(uses)}
	o.Origin = model.OriginOf(o.ID, o.Note)
	return o
}

func idsOf(links []string) []model.ID {
	var ids []model.ID
	for _, link := range links {
		if id := model.IDOf(link); !id.IsZero() {
			ids = append(ids, id)
		}
	}
	return ids
}

// firstIP also reads the range that an IPv6 rule has.
func firstIP(text string) netip.Addr {
	text, _, _ = strings.Cut(text, "/")
	ip, _ := netip.ParseAddr(text)
	return ip
}

func decodeRule(r *compute.ForwardingRule) model.Object {
	o := decode(r.SelfLink, r.Id, r.Description, r.Target, r.BackendService)
	o.Network, o.Subnetwork, o.IP = model.IDOf(r.Network), model.IDOf(r.Subnetwork), firstIP(r.IPAddress)
	o.Scheme, o.Tier = cmp.Or(model.Scheme(r.LoadBalancingScheme), model.External), cmp.Or(model.Tier(r.NetworkTier), model.Premium)
	o.Ports.Protocol = cmp.Or(workload.Protocol(r.IPProtocol), workload.TCP)
	for _, text := range append([]string{r.PortRange}, r.Ports...) {
		first, last, _ := strings.Cut(text, "-")
		from, errFrom := strconv.ParseUint(first, 10, 16)
		to, errTo := strconv.ParseUint(cmp.Or(last, first), 10, 16)
		if errFrom == nil && errTo == nil {
			o.Ports.Spans = append(o.Ports.Spans, model.Span{From: int32(from), To: int32(to)})
		}
	}
	if r.AllPorts || len(o.Ports.Spans) == 0 {
		o.Ports.Spans = []model.Span{model.AllPorts}
	}
	return o
}

func decodeAddress(a *compute.Address) model.Object {
	o := decode(a.SelfLink, a.Id, a.Description)
	o.Network, o.Subnetwork, o.IP = model.IDOf(a.Network), model.IDOf(a.Subnetwork), firstIP(a.Address)
	o.Scheme, o.Tier = cmp.Or(model.Scheme(a.AddressType), model.External), cmp.Or(model.Tier(a.NetworkTier), model.Premium)
	o.Purpose, o.Users, o.Reserving = a.Purpose, idsOf(a.Users), a.Status == "RESERVING"
	o.Created, _ = time.Parse(time.RFC3339, a.CreationTimestamp) // The zero time says that the age is unknown.
	return o
}

// encodeAddress sends what the controllers send when they reserve an IP that a rule has.
func encodeAddress(o model.Object) *compute.Address {
	a := &compute.Address{Name: o.ID.Name, Description: o.Note.Text(), Address: o.IP.String(), AddressType: string(o.Scheme)}
	if o.IsInternal() {
		a.Subnetwork = o.Subnetwork.String()
	} else {
		a.NetworkTier = string(o.Tier)
	}
	if o.IP.Is6() {
		a.PrefixLength = 96
	}
	return a
}

func decodePool(p *compute.TargetPool) model.Object {
	o := decode(p.SelfLink, p.Id, p.Description, append([]string{p.BackupPool}, p.HealthChecks...)...)
	o.Machines = idsOf(p.Instances)
	return o
}

func decodeBackendService(b *compute.BackendService) model.Object {
	o := decode(b.SelfLink, b.Id, b.Description, b.HealthChecks...)
	o.Network = model.IDOf(b.Network)
	for _, backend := range b.Backends {
		if backend != nil {
			o.Uses = append(o.Uses, model.IDOf(backend.Group))
		}
	}
	return o
}

func decodeCheck(c *compute.HealthCheck) model.Object { return decode(c.SelfLink, c.Id, c.Description) }

func decodeHTTPCheck(c *compute.HttpHealthCheck) model.Object {
	return decode(c.SelfLink, c.Id, c.Description)
}

func decodeNetwork(n *compute.Network) model.Object { return decode(n.SelfLink, n.Id, "") }

func decodeFirewall(f *compute.Firewall) model.Object {
	o := decode(f.SelfLink, f.Id, f.Description)
	o.Network, o.Tags = model.IDOf(f.Network), f.TargetTags
	return o
}

func decodeInstanceGroup(g *compute.InstanceGroup) model.Object {
	o := decode(g.SelfLink, g.Id, g.Description)
	o.Network, o.Size = model.IDOf(g.Network), int(g.Size)
	return o
}

func decodeEndpointGroup(g *compute.NetworkEndpointGroup) model.Object {
	o := decode(g.SelfLink, g.Id, g.Description)
	o.Network, o.Subnetwork, o.Size = model.IDOf(g.Network), model.IDOf(g.Subnetwork), int(g.Size)
	return o
}

func encodeEndpointGroup(o model.Object) *compute.NetworkEndpointGroup {
	return &compute.NetworkEndpointGroup{
		Name: o.ID.Name, Description: o.Note.Text(), NetworkEndpointType: "GCE_VM_IP_PORT", Network: o.Network.String(), Subnetwork: o.Subnetwork.String(),
	}
}

// decodeAttachment gives it no origin: its own controller removes it, whatever its name is.
func decodeAttachment(a *compute.ServiceAttachment) model.Object {
	return model.Object{ID: model.IDOf(a.SelfLink), Number: a.Id, Uses: idsOf([]string{a.TargetService, a.ProducerForwardingRule})}
}

func decodeMachine(i *compute.Instance) model.Object {
	o := decode(i.SelfLink, i.Id, "")
	if i.Tags != nil {
		o.Tags = i.Tags.Items
	}
	if len(i.NetworkInterfaces) > 0 && i.NetworkInterfaces[0] != nil {
		o.Network, o.Subnetwork = model.IDOf(i.NetworkInterfaces[0].Network), model.IDOf(i.NetworkInterfaces[0].Subnetwork)
	}
	return o
}
