package api

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
)

// kindPrefix starts the kind of each of the API's answers.
const kindPrefix = "compute#"

// These leave out a machine's metadata, which is most of it.
const (
	machineFields     = "id,name,selfLink,tags/items,networkInterfaces(network,subnetwork)"
	machineListFields = "kind,nextPageToken,unreachables,items/*/warning/code,items/*/instances(" + machineFields + ")"
)

// page is what the pages of every list have in common.
type page[T any] struct {
	kind  string
	items []*T
	// hasItems says that the answer has the field, even if it is empty.
	hasItems bool
	// missing are the places that the list of a whole project lacks.
	missing []string
}

func inOnePlace[T any](kind string, items []*T) page[T] {
	return page[T]{kind: kind, items: items, hasItems: items != nil}
}

// inAllPlaces joins the lists of each place. Of returns a place's items and its warning.
func inAllPlaces[T, L, W any](kind string, unreachable []string, places map[string]L, of func(L) ([]*T, *W)) page[T] {
	p := page[T]{kind: kind, hasItems: places != nil, missing: unreachable}
	for _, place := range slices.Sorted(maps.Keys(places)) {
		items, warning := of(places[place])
		p.items = append(p.items, items...)
		if warning != nil && meansUnknown(warning) {
			p.missing = append(p.missing, place)
		}
	}
	return p
}

// meansUnknown tells a place that did not answer from an empty one. The library has a type of warning for each collection.
func meansUnknown[W any](warning *W) bool {
	var common struct{ Code string }
	text, _ := json.Marshal(warning) // It was decoded from JSON.
	return json.Unmarshal(text, &common) != nil || common.Code == "UNREACHABLE" || common.Code == "PARTIAL_SUCCESS"
}

// collect reads each page of a list.
func collect[P, T any](ctx context.Context, pages func(context.Context, func(*P) error) error, decode func(*T) model.Object, read func(*P) page[T]) ([]model.Object, error) {
	var objects []model.Object
	err := pages(ctx, func(answer *P) error {
		p := read(answer)
		if !p.hasItems && !strings.HasPrefix(p.kind, kindPrefix) {
			return errNotCompute
		}
		if len(p.missing) > 0 {
			return fmt.Errorf("%w: %s", errIncomplete, strings.Join(p.missing, ", "))
		}
		for _, item := range p.items {
			if item == nil {
				return errNotCompute
			}
			objects = append(objects, decode(item))
		}
		return nil
	})
	if err == nil && slices.ContainsFunc(objects, func(o model.Object) bool { return o.ID.IsZero() }) {
		err = errNotCompute
	}
	return objects, err
}

// list sends no filter, since a filtered list counts against a smaller quota.
func (l library) list(ctx context.Context, of listing) ([]model.Object, error) {
	s, project, region := l.s, of.region.Project, of.region.Name
	switch {
	case of.collection == model.Rules && region != "":
		return collect(ctx, s.ForwardingRules.List(project, region).Pages, decodeRule,
			func(p *compute.ForwardingRuleList) page[compute.ForwardingRule] { return inOnePlace(p.Kind, p.Items) })
	case of.collection == model.Addresses && region != "":
		return collect(ctx, s.Addresses.List(project, region).Pages, decodeAddress,
			func(p *compute.AddressList) page[compute.Address] { return inOnePlace(p.Kind, p.Items) })
	case of.collection == model.Firewalls:
		return collect(ctx, s.Firewalls.List(project).Pages, decodeFirewall,
			func(p *compute.FirewallList) page[compute.Firewall] { return inOnePlace(p.Kind, p.Items) })
	case of.collection == model.HTTPHealthChecks:
		return collect(ctx, s.HttpHealthChecks.List(project).Pages, decodeHTTPCheck,
			func(p *compute.HttpHealthCheckList) page[compute.HttpHealthCheck] { return inOnePlace(p.Kind, p.Items) })
	default:
		return l.listEverywhere(ctx, project, of.collection)
	}
}

func (l library) listEverywhere(ctx context.Context, project string, collection model.Collection) ([]model.Object, error) {
	switch s := l.s; collection {
	case model.Rules:
		return collect(ctx, s.ForwardingRules.AggregatedList(project).Pages, decodeRule, func(p *compute.ForwardingRuleAggregatedList) page[compute.ForwardingRule] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.ForwardingRulesScopedList) ([]*compute.ForwardingRule, *compute.ForwardingRulesScopedListWarning) {
				return in.ForwardingRules, in.Warning
			})
		})
	case model.Addresses:
		return collect(ctx, s.Addresses.AggregatedList(project).Pages, decodeAddress, func(p *compute.AddressAggregatedList) page[compute.Address] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.AddressesScopedList) ([]*compute.Address, *compute.AddressesScopedListWarning) {
				return in.Addresses, in.Warning
			})
		})
	case model.TargetPools:
		return collect(ctx, s.TargetPools.AggregatedList(project).Pages, decodePool, func(p *compute.TargetPoolAggregatedList) page[compute.TargetPool] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.TargetPoolsScopedList) ([]*compute.TargetPool, *compute.TargetPoolsScopedListWarning) {
				return in.TargetPools, in.Warning
			})
		})
	case model.BackendServices:
		return collect(ctx, s.BackendServices.AggregatedList(project).Pages, decodeBackendService, func(p *compute.BackendServiceAggregatedList) page[compute.BackendService] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.BackendServicesScopedList) ([]*compute.BackendService, *compute.BackendServicesScopedListWarning) {
				return in.BackendServices, in.Warning
			})
		})
	case model.HealthChecks:
		return collect(ctx, s.HealthChecks.AggregatedList(project).Pages, decodeCheck, func(p *compute.HealthChecksAggregatedList) page[compute.HealthCheck] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.HealthChecksScopedList) ([]*compute.HealthCheck, *compute.HealthChecksScopedListWarning) {
				return in.HealthChecks, in.Warning
			})
		})
	case model.InstanceGroups:
		return collect(ctx, s.InstanceGroups.AggregatedList(project).Pages, decodeInstanceGroup, func(p *compute.InstanceGroupAggregatedList) page[compute.InstanceGroup] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.InstanceGroupsScopedList) ([]*compute.InstanceGroup, *compute.InstanceGroupsScopedListWarning) {
				return in.InstanceGroups, in.Warning
			})
		})
	case model.EndpointGroups:
		return collect(ctx, s.NetworkEndpointGroups.AggregatedList(project).Pages, decodeEndpointGroup, func(p *compute.NetworkEndpointGroupAggregatedList) page[compute.NetworkEndpointGroup] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.NetworkEndpointGroupsScopedList) ([]*compute.NetworkEndpointGroup, *compute.NetworkEndpointGroupsScopedListWarning) {
				return in.NetworkEndpointGroups, in.Warning
			})
		})
	case model.ServiceAttachments:
		return collect(ctx, s.ServiceAttachments.AggregatedList(project).Pages, decodeAttachment, func(p *compute.ServiceAttachmentAggregatedList) page[compute.ServiceAttachment] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.ServiceAttachmentsScopedList) ([]*compute.ServiceAttachment, *compute.ServiceAttachmentsScopedListWarning) {
				return in.ServiceAttachments, in.Warning
			})
		})
	case model.Instances:
		return collect(ctx, s.Instances.AggregatedList(project).Fields(machineListFields).Pages, decodeMachine, func(p *compute.InstanceAggregatedList) page[compute.Instance] {
			return inAllPlaces(p.Kind, p.Unreachables, p.Items, func(in compute.InstancesScopedList) ([]*compute.Instance, *compute.InstancesScopedListWarning) {
				return in.Instances, in.Warning
			})
		})
	default:
		return nil, unsupported(model.Region{Project: project}.ID(collection, ""))
	}
}
