package serviceresource

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

type addressModel struct {
	Service          types.String   `tfsdk:"service"`
	Gateway          types.String   `tfsdk:"gateway"`
	Cluster          types.String   `tfsdk:"cluster"`
	Addresses        types.List     `tfsdk:"addresses"`
	Probe            types.Object   `tfsdk:"probe"`
	Controller       types.String   `tfsdk:"controller"`
	Mode             types.String   `tfsdk:"mode"`
	SharingKey       types.String   `tfsdk:"sharing_key"`
	Force            types.Bool     `tfsdk:"force"`
	AllowOutsidePool types.Bool     `tfsdk:"allow_outside_pool"`
	AllowNodeAddress types.Bool     `tfsdk:"allow_node_address"`
	ID               types.String   `tfsdk:"id"`
	ServedAddresses  types.List     `tfsdk:"served_addresses"`
	Hostname         types.String   `tfsdk:"hostname"`
	Annotations      types.Map      `tfsdk:"annotations"`
	Timeouts         timeouts.Value `tfsdk:"timeouts"`
}

type addressIdentity struct {
	Service types.String `tfsdk:"service"`
	Gateway types.String `tfsdk:"gateway"`
	Cluster types.String `tfsdk:"cluster"`
}

func identityOf(at workload.Location) addressIdentity {
	return addressIdentity{
		Service: attrs.NameIn(at.Ref, workload.KindService), Gateway: attrs.NameIn(at.Ref, workload.KindGateway),
		Cluster: attrs.StringOrNull(string(at.Cluster)),
	}
}

// id returns the import ID that means the same, valid or not.
func (i addressIdentity) id() string {
	id := attrs.ServiceOrGateway(i.Service, i.Gateway).ID()
	if !attrs.IsUnset(i.Cluster) {
		id = attrs.Text(i.Cluster) + ":" + id
	}
	return id
}

func (m addressModel) target() target {
	return target{Service: m.Service, Gateway: m.Gateway, Cluster: m.Cluster}
}

func (m addressModel) location() workload.Location { return m.target().location() }

func (m addressModel) verifies() bool { return modeFormat.Value(m.Mode) == modeVerify }

func (m addressModel) identity() addressIdentity { return identityOf(m.location()) }

func (m addressModel) spec(dialects dialect.Set) assignment.Spec {
	return assignment.Spec{
		Request: dialect.Request{
			Addresses:        address.Sorted(addressesOf(m.Addresses)),
			SharingKey:       attrs.Text(m.SharingKey),
			AllowOutsidePool: m.AllowOutsidePool.ValueBool(),
			AllowNodeAddress: m.AllowNodeAddress.ValueBool(),
		},
		Workload: m.location().Ref,
		Probe:    probeOf(m.Probe),
		Dialect:  controllerFormat(dialects).Value(m.Controller),
		Verify:   m.verifies(),
		Force:    m.Force.ValueBool(),
	}
}

// specAfter presumes the controller that was last detected for the Service.
func (m addressModel) specAfter(prior addressModel, dialects dialect.Set) assignment.Spec {
	spec := m.spec(dialects)
	if m.location() == prior.location() {
		spec.Presumed = controllerFormat(dialects).Value(prior.Controller)
	}
	return spec
}

// planned fills in what the plan can know: success means that exactly the declared addresses are
// served. The zero prior is that of a new resource.
func (m addressModel) planned(ctx context.Context, prior addressModel) addressModel {
	if m.target().known() {
		m.ID = types.StringValue(m.location().ID())
	}
	if !attrs.FullyKnown(ctx, m.Addresses) {
		return m
	}
	declared := addressesOf(m.Addresses)
	if !m.ID.Equal(prior.ID) || !address.Same(declared, addressesOf(prior.Addresses)) {
		// Terraform stores a known value in the outputs even if the apply fails, and the old addresses are then still served.
		if prior.ID.IsNull() {
			m.ServedAddresses = addressList(declared)
		}
		return m
	}
	m.Addresses, m.ServedAddresses, m.Hostname = prior.Addresses, prior.ServedAddresses, prior.Hostname
	if m.Mode.Equal(prior.Mode) && m.SharingKey.Equal(prior.SharingKey) && (m.Controller.IsUnknown() || m.Controller.Equal(prior.Controller)) {
		m.Annotations = prior.Annotations
	}
	return m
}

// applied fills in what the plan left unknown.
func (m addressModel) applied(result assignment.Result) addressModel {
	m.ID = types.StringValue(m.location().ID())
	m.Controller = attrs.KeepPlanned(m.Controller, types.StringValue(result.Dialect.Traits().Name))
	m.ServedAddresses = attrs.KeepPlanned(m.ServedAddresses, addressList(result.Served))
	m.Hostname = attrs.KeepPlanned(m.Hostname, attrs.StringOrNull(result.Hostname))
	m.Annotations = attrs.KeepPlanned(m.Annotations, attrs.StringMap(result.Annotations))
	return m
}

// refreshed puts the addresses that are in force in place of the declared ones, so that a request
// which is gone, or is not served, differs from the configuration.
func (m addressModel) refreshed(result assignment.Result) addressModel {
	traits := result.Dialect.Traits()
	if inForce := result.InForce(m.verifies()); !address.Same(inForce, addressesOf(m.Addresses)) {
		m.Addresses = addressList(inForce)
	}
	if attrs.Text(m.SharingKey) != "" && len(traits.SharingKeys) > 0 && !m.verifies() {
		m.SharingKey = sharingKeyFormat.Refresh(m.SharingKey, result.SharingKey)
	}
	m.ServedAddresses = addressList(result.Served)
	m.Hostname = attrs.StringOrNull(result.Hostname)
	m.Annotations = attrs.StringMap(result.Annotations)
	return m
}

// imported describes a Service as it is found. One that is served at addresses it has not asked for
// is in mode verify, so that a configuration in mode apply plans the request.
func imported(ctx context.Context, at workload.Location, result assignment.Result) addressModel {
	found := modeApply
	if result.ServedByChance() {
		found = modeVerify
	}
	identity := identityOf(at)
	return addressModel{
		ID:               types.StringValue(at.ID()),
		Service:          identity.Service,
		Gateway:          identity.Gateway,
		Cluster:          identity.Cluster,
		Probe:            types.ObjectNull(probeType.AttrTypes),
		Addresses:        addressList(result.Served),
		Controller:       types.StringValue(result.Dialect.Traits().Name),
		Mode:             types.StringValue(string(found)),
		SharingKey:       attrs.StringOrNull(result.SharingKey),
		Force:            types.BoolValue(false),
		AllowOutsidePool: types.BoolValue(false),
		Timeouts:         attrs.NoTimeouts(ctx),
	}.refreshed(result)
}
