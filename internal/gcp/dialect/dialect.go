// Package dialect is how Google's two controllers are asked for an address, and what Google Cloud shows of the outcome.
//
// On GKE both controllers run, and few people know which one a Service has. So each dialect speaks to the
// controller that the Service really has. They differ only in their names, and in what they give a new Service.
package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrNotConfigured means that neither the provider block nor the environment speaks of Google Cloud.
var ErrNotConfigured = errors.New("the provider has no gcp setting")

// Cloud is what the dialects need of the provider. They connect only when they have to read Google Cloud.
type Cloud struct {
	// Connect may answer ErrNotConfigured.
	Connect func(context.Context) (*reservation.Reserver, error)
	Ignore  func(context.Context) (ownership.IgnoreRules, error)
}

type controller struct {
	name  model.Controller
	cloud Cloud
	// names has the IP of each name that a Service was seen to ask for, or was told to.
	names *sync.Map
}

// nameKey has the Service's UID, since an Address's name is unique only in its region.
type nameKey struct{ uid, name string }

var (
	_ dialect.Warner    = controller{}
	_ dialect.Keeper    = controller{}
	_ dialect.Custodian = controller{}
)

// New returns the two dialects.
func New(cloud Cloud) []dialect.Dialect {
	names := &sync.Map{}
	return []dialect.Dialect{controller{model.GKE, cloud, names}, controller{model.CloudProvider, cloud, names}}
}

func (c controller) Traits() dialect.Traits {
	return dialect.Traits{
		Name:        string(c.name),
		ClassWords:  []string{model.ClassPrefix},
		Finalizers:  model.Finalizers[c.name],
		NodeScheme:  model.NodeScheme,
		Takes:       func(svc workload.Service) bool { return model.ControllerOf(svc) == c.name },
		RequestKeys: []string{model.AnnotationAddresses},
		PerFamily:   true,
		ReadsSpec:   true,
		Slow:        true,
		Cure: "Read the warning event of the Service, which has Google's answer. Check that no machine and no other forwarding rule has the address. " +
			"Check the project's quotas too.",
	}
}

// Asked knows the IP of a name only after Served or Translate has seen the Service.
func (c controller) Asked(svc *cluster.Live) []netip.Addr {
	return model.Asked(svc.Service, func(name string) netip.Addr {
		stored, _ := c.names.Load(nameKey{svc.UID, name})
		ip, _ := stored.(netip.Addr)
		return ip
	})
}

// Served needs the forwarding rule. After a failed move, status shows an address that is gone.
func (c controller) Served(ctx context.Context, from dialect.Sources, svc *cluster.Live) ([]netip.Addr, error) {
	if len(svc.Addresses)+len(model.AddressNames(svc.Service)) == 0 {
		return nil, nil
	}
	here, err := c.siteOf(ctx, from, svc)
	if errors.Is(err, ErrNotConfigured) {
		// One who has set up no Google Cloud at all is told with each change, and not by each refresh.
		if from.Freshness == snapshot.Fresh {
			from.Notes.WarnOnce(refusal.Warning{
				Summary: "Not checked against Google Cloud",
				Detail:  "The provider has no gcp setting, so it goes by the Service's status. That can show an address which no forwarding rule has.",
				Cure:    configureCure, Argument: refusal.At("addresses"),
			})
		}
		return address.Sorted(svc.Addresses), nil
	}
	return here.served(), err
}

const configureCure = "Add gcp = { project = ... } to the provider block, or set the variable GOOGLE_PROJECT."

// Translate asks GKE by name where the address is reserved, since that annotation beats spec.loadBalancerIP.
func (c controller) Translate(ctx context.Context, from dialect.Sources, svc *cluster.Live, request dialect.Request) (cluster.Fields, error) {
	here, err := c.siteOf(ctx, from, svc)
	if err != nil {
		return nil, err
	}
	if err := here.checkController(request.Addresses); err != nil {
		return nil, err
	}
	fields := cluster.Fields{}
	var names []string
	for _, ip := range address.Sorted(request.Addresses) {
		spot, err := here.spotOf(ctx, ip)
		if err != nil {
			return nil, err
		}
		if name := here.nameFor(spot); name != "" {
			names = append(names, name)
			c.names.Store(nameKey{svc.UID, name}, ip)
		} else {
			fields[cluster.LoadBalancerIP] = ip.String()
		}
	}
	present := model.AddressNames(svc.Service)
	for _, name := range present {
		if ip := here.IPOf(name); ip.IsValid() && !address.HasFamilyOf(request.Addresses, ip) && here.controller() == model.GKE {
			names = append(names, name)
		}
	}
	switch field := cluster.Annotation(model.AnnotationAddresses); {
	case len(names) == 0:
	case slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(present))):
		fields[field] = svc.Annotations[model.AnnotationAddresses] // A chart's own spelling is no conflict.
	default:
		fields[field] = strings.Join(names, ",")
	}
	return fields, nil
}

func (c controller) Check(ctx context.Context, from dialect.Sources, svc *cluster.Live, request dialect.Request) error {
	here, err := c.siteOf(ctx, from, svc)
	if err != nil {
		return err
	}
	return here.checkMove(ctx, request.Addresses, nil)
}

// Obstacle is none. Check goes by the forwarding rules, which show the ports that each Service really takes.
func (controller) Obstacle(*cluster.Live, string, *cluster.Live) string { return "" }

func (c controller) Warnings(ctx context.Context, from dialect.Sources, svc *cluster.Live, _, leaving []netip.Addr) []refusal.Warning {
	here, err := c.siteOf(ctx, from, svc)
	if err != nil {
		return nil // The checks report it.
	}
	lost := model.Where(here.rules, func(rule *model.Object) bool {
		return slices.Contains(leaving, rule.IP) && !rule.IsInternal() && here.LastingAt(rule.Spot()) == nil
	})
	if len(lost) == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary:  "The Service's present address will be released",
		Detail:   fmt.Sprintf("Service %s is served at %s, which is not reserved. Google takes that address back when the Service has moved.", svc.Name, address.Phrase(model.IPsOf(lost))),
		Cure:     `To keep it, first apply an lbfrontend_gcp_service_frontend with retain = "address" for the Service.`,
		Argument: refusal.At("addresses"),
	}}
}
