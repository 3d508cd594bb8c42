package api

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
)

// calls are the requests that the provider sends. They are functions, so that no value which is ever put in an interface
// leads to the library's client. The linker would then keep every method of the Compute API, which is many megabytes.
type calls struct {
	list   func(context.Context, listing) ([]model.Object, error)
	get    func(context.Context, model.ID) (model.Object, error)
	subnet func(context.Context, model.ID) (model.Subnet, error)
	zones  func(ctx context.Context, project string) ([]string, error)
	insert func(context.Context, model.Object) (*compute.Operation, error)
	delete func(context.Context, model.ID) (*compute.Operation, error)
	// await blocks for up to two minutes. The ID is that of the operation.
	await func(context.Context, model.ID) (*compute.Operation, error)
}

// library turns the provider's requests into the library's.
type library struct{ s *compute.Service }

func callsOf(service *compute.Service) calls {
	l := library{service}
	return calls{list: l.list, get: l.get, subnet: l.subnet, zones: l.zones, insert: l.insert, delete: l.delete, await: l.await}
}

func unsupported(id model.ID) error {
	return fmt.Errorf("the provider has no such request for %s. This is a bug in the provider, so please report it", id)
}

// one sends a request for one object. An answer that is not that object is another server's.
func one[T any](id model.ID, send func(...googleapi.CallOption) (*T, error), decode func(*T) model.Object) (model.Object, error) {
	answer, err := send()
	if err != nil {
		return model.Object{}, err
	}
	if object := decode(answer); object.ID.Name == id.Name {
		return object, nil
	}
	return model.Object{}, errNotCompute
}

func (l library) get(ctx context.Context, id model.ID) (model.Object, error) {
	s, project, region, name := l.s, id.Region.Project, id.Region.Name, id.Name
	switch id.Collection {
	case model.Addresses:
		return one(id, s.Addresses.Get(project, region, name).Context(ctx).Do, decodeAddress)
	case model.Rules:
		return one(id, s.ForwardingRules.Get(project, region, name).Context(ctx).Do, decodeRule)
	case model.TargetPools:
		return one(id, s.TargetPools.Get(project, region, name).Context(ctx).Do, decodePool)
	case model.BackendServices:
		return one(id, s.RegionBackendServices.Get(project, region, name).Context(ctx).Do, decodeBackendService)
	case model.HealthChecks:
		if id.IsGlobal() {
			return one(id, s.HealthChecks.Get(project, name).Context(ctx).Do, decodeCheck)
		}
		return one(id, s.RegionHealthChecks.Get(project, region, name).Context(ctx).Do, decodeCheck)
	case model.HTTPHealthChecks:
		return one(id, s.HttpHealthChecks.Get(project, name).Context(ctx).Do, decodeHTTPCheck)
	case model.Firewalls:
		return one(id, s.Firewalls.Get(project, name).Context(ctx).Do, decodeFirewall)
	case model.InstanceGroups:
		return one(id, s.InstanceGroups.Get(project, id.Zone, name).Context(ctx).Do, decodeInstanceGroup)
	case model.EndpointGroups:
		return one(id, s.NetworkEndpointGroups.Get(project, id.Zone, name).Context(ctx).Do, decodeEndpointGroup)
	case model.Instances:
		return one(id, s.Instances.Get(project, id.Zone, name).Fields(machineFields).Context(ctx).Do, decodeMachine)
	case model.Networks:
		return one(id, s.Networks.Get(project, name).Context(ctx).Do, decodeNetwork)
	default:
		return model.Object{}, unsupported(id)
	}
}

func (l library) subnet(ctx context.Context, id model.ID) (model.Subnet, error) {
	answer, err := l.s.Subnetworks.Get(id.Region.Project, id.Region.Name, id.Name).Context(ctx).Do()
	if err != nil {
		return model.Subnet{}, err
	}
	if answer.Name != id.Name {
		return model.Subnet{}, errNotCompute
	}
	prefix, _ := netip.ParsePrefix(answer.IpCidrRange) // A subnetwork may have only IPv6.
	return model.Subnet{ID: id, Network: model.IDOf(answer.Network), Range: prefix}, nil
}

func (l library) zones(ctx context.Context, project string) (names []string, err error) {
	err = l.s.Zones.List(project).Pages(ctx, func(page *compute.ZoneList) error {
		if len(page.Items) == 0 && !strings.HasPrefix(page.Kind, kindPrefix) {
			return errNotCompute
		}
		for _, zone := range page.Items {
			names = append(names, zone.Name)
		}
		return nil
	})
	return names, err
}

func (l library) insert(ctx context.Context, o model.Object) (*compute.Operation, error) {
	project := o.ID.Region.Project
	switch o.ID.Collection {
	case model.Addresses:
		return l.s.Addresses.Insert(project, o.ID.Region.Name, encodeAddress(o)).RequestId(uuid.NewString()).Context(ctx).Do()
	case model.EndpointGroups:
		return l.s.NetworkEndpointGroups.Insert(project, o.ID.Zone, encodeEndpointGroup(o)).RequestId(uuid.NewString()).Context(ctx).Do()
	default:
		return nil, unsupported(o.ID)
	}
}

func (l library) delete(ctx context.Context, id model.ID) (*compute.Operation, error) {
	s, project, region, name := l.s, id.Region.Project, id.Region.Name, id.Name
	switch id.Collection {
	case model.Addresses:
		return s.Addresses.Delete(project, region, name).Context(ctx).Do()
	case model.Rules:
		return s.ForwardingRules.Delete(project, region, name).Context(ctx).Do()
	case model.TargetPools:
		return s.TargetPools.Delete(project, region, name).Context(ctx).Do()
	case model.BackendServices:
		return s.RegionBackendServices.Delete(project, region, name).Context(ctx).Do()
	case model.HealthChecks:
		if id.IsGlobal() {
			return s.HealthChecks.Delete(project, name).Context(ctx).Do()
		}
		return s.RegionHealthChecks.Delete(project, region, name).Context(ctx).Do()
	case model.HTTPHealthChecks:
		return s.HttpHealthChecks.Delete(project, name).Context(ctx).Do()
	case model.Firewalls:
		return s.Firewalls.Delete(project, name).Context(ctx).Do()
	case model.InstanceGroups:
		return s.InstanceGroups.Delete(project, id.Zone, name).Context(ctx).Do()
	case model.EndpointGroups:
		return s.NetworkEndpointGroups.Delete(project, id.Zone, name).Context(ctx).Do()
	default:
		return nil, unsupported(id)
	}
}

func (l library) await(ctx context.Context, id model.ID) (*compute.Operation, error) {
	switch project := id.Region.Project; {
	case id.Zone != "":
		return l.s.ZoneOperations.Wait(project, id.Zone, id.Name).Context(ctx).Do()
	case id.IsGlobal():
		return l.s.GlobalOperations.Wait(project, id.Name).Context(ctx).Do()
	default:
		return l.s.RegionOperations.Wait(project, id.Region.Name, id.Name).Context(ctx).Do()
	}
}
