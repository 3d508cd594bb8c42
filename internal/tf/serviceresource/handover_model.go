package serviceresource

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/handover"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

type handoverModel struct {
	Addresses         types.List     `tfsdk:"addresses"`
	Active            types.String   `tfsdk:"active"`
	Candidates        types.Map      `tfsdk:"candidates"`
	Probe             types.Object   `tfsdk:"probe"`
	Force             types.Bool     `tfsdk:"force"`
	AllowOutsidePool  types.Bool     `tfsdk:"allow_outside_pool"`
	AllowNodeAddress  types.Bool     `tfsdk:"allow_node_address"`
	ControllerTimeout types.String   `tfsdk:"controller_timeout"`
	ID                types.String   `tfsdk:"id"`
	ServedBy          types.String   `tfsdk:"served_by"`
	Standby           types.Map      `tfsdk:"standby"`
	Timeouts          timeouts.Value `tfsdk:"timeouts"`
}

// handoverMemory is the private state. Users' states have it, so every later release must read it.
type handoverMemory struct {
	// Drifted says that the last refresh found work for an apply.
	Drifted bool `json:"drifted,omitempty"`
	// Secured spares a later move the wait for a controller's cache.
	Secured []netip.Addr `json:"secured,omitempty"`
}

const handoverMemoryKey = "handover"

type candidateModel struct {
	target
	Key        string
	Controller types.String
	Standby    types.List
}

// candidates returns them in the order of their keys. The arguments of an unknown one are unknown.
func (m handoverModel) candidates() []candidateModel {
	var all []candidateModel
	elements := m.Candidates.Elements()
	for _, key := range slices.Sorted(maps.Keys(elements)) {
		object, _ := elements[key].(types.Object)
		standby, isThere := object.Attributes()["standby_addresses"].(types.List)
		if !isThere {
			standby = types.ListUnknown(types.StringType)
		}
		all = append(all, candidateModel{
			target: target{Service: attrs.Field(object, "service"), Gateway: attrs.Field(object, "gateway"), Cluster: attrs.Field(object, "cluster")},
			Key:    key, Controller: attrs.Field(object, "controller"), Standby: standby,
		})
	}
	return all
}

// spec has no connections yet.
func (m handoverModel) spec(dialects dialect.Set) handover.Spec {
	spec := handover.Spec{
		Request: dialect.Request{
			Addresses:        address.Sorted(addressesOf(m.Addresses)),
			AllowOutsidePool: m.AllowOutsidePool.ValueBool(),
			AllowNodeAddress: m.AllowNodeAddress.ValueBool(),
		},
		Active: attrs.Text(m.Active), Probe: probeOf(m.Probe), Force: m.Force.ValueBool(), Step: attrs.Duration.Value(m.ControllerTimeout),
	}
	for _, c := range m.candidates() {
		spec.Candidates = append(spec.Candidates, handover.Candidate{
			Key: c.Key, Workload: c.location().Ref, ClusterName: c.location().Cluster,
			Dialect: controllerFormat(dialects).Value(c.Controller), Standby: address.Sorted(addressesOf(c.Standby)),
		})
	}
	return spec
}

// specAfter adds the last holder, if this configuration no longer names it. The zero prior is that of a new resource.
func (m handoverModel) specAfter(prior handoverModel, dialects dialect.Set) handover.Spec {
	spec := m.spec(dialects)
	spec.Before = addressesOf(prior.Addresses)
	for _, c := range m.dropped(prior, dialects) {
		if c.Key == attrs.Text(prior.Active) || c.Key == attrs.Text(prior.ServedBy) {
			spec.Candidates = append(spec.Candidates, c)
		}
	}
	return spec
}

// dropped returns the candidates of prior that this configuration no longer names.
func (m handoverModel) dropped(prior handoverModel, dialects dialect.Set) []handover.Candidate {
	var dropped []handover.Candidate
	for _, c := range prior.spec(dialects).Candidates {
		stays := slices.ContainsFunc(m.candidates(), func(other candidateModel) bool { return other.location() == c.Location() })
		if !stays {
			c.Dropped = true
			dropped = append(dropped, c)
		}
	}
	return dropped
}

// planned fills in what the plan can know. Who is served stays unknown, since Terraform would store it in the outputs even if the apply failed.
func (m handoverModel) planned(ctx context.Context, prior handoverModel) handoverModel {
	m.ID, m.ServedBy, m.Standby = types.StringUnknown(), types.StringUnknown(), types.MapUnknown(addressListType)
	if !attrs.FullyKnown(ctx, m.Addresses) {
		return m
	}
	m.ID = m.id()
	if m.ID.Equal(prior.ID) {
		m.Addresses = prior.Addresses
	}
	return m
}

func (m handoverModel) id() types.String {
	return types.StringValue(strings.Join(address.Strings(address.Sorted(addressesOf(m.Addresses))), ","))
}

// with fills in the results.
func (m handoverModel) with(status handover.Status) handoverModel {
	standby := map[string]attr.Value{}
	for key, addresses := range status.Standby {
		standby[key] = addressList(addresses)
	}
	m.ID, m.ServedBy, m.Standby = m.id(), attrs.StringOrNull(status.ServedBy), types.MapValueMust(addressListType, standby)
	return m
}
