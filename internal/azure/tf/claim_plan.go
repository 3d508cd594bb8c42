package tf

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// argumentsKnown reports whether all that the configuration m says of the frontend is known.
func (m claimModel) argumentsKnown(ctx context.Context) bool {
	return attrs.FullyKnown(ctx, m.PublicIPID, m.PrefixID, m.SubnetID, m.PrivateIP, m.PrivateVersion, m.Zones, m.Retain, m.PinPort, m.AllowAKSWrites, m.Rules)
}

// moves names the arguments by which the configuration m asks, or may yet ask,
// for another address than prior's. One that is left out asks for none.
func (m claimModel) moves(ctx context.Context, prior claimModel) []string {
	held, zones := prior.address(), attrs.Texts(m.Zones)
	var moved []string
	for argument, same := range map[string]bool{
		"public_ip_address_id":       publicIPID.Same(m.PublicIPID, prior.PublicIPID),
		"public_ip_prefix_id":        prefixID.Same(m.PrefixID, prior.PrefixID),
		"subnet_id":                  subnetID.Same(m.SubnetID, prior.SubnetID),
		"private_ip_address":         attrs.IsUnset(m.PrivateIP) || attrs.Address.Same(m.PrivateIP, attrs.StringOrNull(attrs.AddressText(held.Private))),
		"private_ip_address_version": attrs.IsUnset(m.PrivateVersion) || attrs.Family.Same(m.PrivateVersion, attrs.StringOrNull(string(held.Family))),
		"zones":                      attrs.FullyKnown(ctx, m.Zones) && (len(zones) == 0 || edit.SameZones(zones, held.Zones)),
	} {
		if !same {
			moved = append(moved, argument)
		}
	}
	slices.Sort(moved)
	return moved
}

// planNew plans a claim on an address that the resource does not hold yet. The
// token is empty and aks unknown where only the apply will tell.
func (m claimModel) planNew(config claimModel, token model.Token, aks types.Bool) claimModel {
	open, zones := types.StringUnknown(), types.SetUnknown(types.StringType)
	if attrs.IsUnset(config.SubnetID) {
		open, zones = types.StringNull(), types.SetNull(types.StringType)
	}
	m.PrivateIP, m.PrivateVersion, m.Zones = config.PrivateIP, config.PrivateVersion, config.Zones
	if config.PrivateIP.IsNull() {
		m.PrivateIP = open
	}
	if config.PrivateVersion.IsNull() {
		m.PrivateVersion = open
	}
	if config.Zones.IsNull() {
		m.Zones = zones
	}

	m.ID, m.FrontendName, m.IPAddress = types.StringUnknown(), types.StringUnknown(), types.StringUnknown()
	if ip := attrs.Address.Value(config.PrivateIP); ip.IsValid() {
		m.IPAddress = types.StringValue(ip.String())
	}
	m.Annotations = types.MapUnknown(types.StringType)
	m.Services, m.Ownership = types.ListUnknown(types.StringType), types.ListUnknown(attrs.OwnershipType)
	return m.planRetention(config, token, aks)
}

// planHeld plans a claim on the address that prior holds. IDs, addresses and Services stay known. The caller plans `ownership`.
func (m claimModel) planHeld(config, prior claimModel, token model.Token, aks types.Bool) claimModel {
	m.PrivateIP, m.PrivateVersion = keepIfUnset(config.PrivateIP, m.PrivateIP, prior.PrivateIP), keepIfUnset(config.PrivateVersion, m.PrivateVersion, prior.PrivateVersion)
	zonesKnown := !config.Zones.IsUnknown() && !slices.ContainsFunc(config.Zones.Elements(), attr.Value.IsUnknown)
	if config.Zones.IsNull() || zonesKnown && !prior.Zones.IsNull() {
		m.Zones = prior.Zones
	}
	m.ID, m.FrontendName, m.IPAddress, m.Annotations = prior.ID, prior.FrontendName, prior.IPAddress, prior.Annotations
	if prior.ID.IsNull() {
		// The apply may find the frontend, or create it again.
		m.ID, m.FrontendName = types.StringUnknown(), types.StringUnknown()
	}
	switch ip := prior.address().Private; {
	case !prior.IPAddress.IsNull():
	case ip.IsValid() && !prior.Annotations.IsNull():
		// The frontend is gone, and its address coming back is the change that the plan shows.
		m.IPAddress = types.StringValue(ip.String())
	default:
		m.IPAddress, m.Annotations = types.StringUnknown(), types.MapUnknown(types.StringType)
	}
	if !prior.PinName.IsNull() && !prior.AllowAKSWrites.ValueBool() {
		// The pin is older than any sign of AKS, and the default that made it still holds.
		aks = types.BoolValue(false)
	}
	m.Services = prior.Services
	if prior.Services.IsNull() || prior.ID.IsNull() && len(prior.Services.Elements()) == 0 {
		m.Services = types.ListUnknown(types.StringType)
	}
	return m.planRetention(config, token, aks)
}

// keepIfUnset returns prior for an argument that is left out. Terraform accepts
// that in place of a blank only if prior is not null.
func keepIfUnset(config, planned, prior types.String) types.String {
	if config.IsNull() || attrs.IsBlank(config) && !prior.IsNull() {
		return prior
	}
	return planned
}

func (m claimModel) planRetention(config claimModel, token model.Token, aks types.Bool) claimModel {
	fallback := types.StringValue(string(model.DefaultRetain(aks.ValueBool())))
	if aks.IsUnknown() {
		fallback = types.StringUnknown()
	}
	if config.Retain.IsNull() {
		m.Retain = fallback
	}
	effective := m.Retain
	if attrs.IsBlank(effective) {
		effective = fallback
	}
	m.PinName = planPinName(effective, token)
	switch {
	case attrs.Text(config.PrefixID) != "":
		m.PinName = types.StringNull() // A prefix takes no pin.
	case config.PrefixID.IsUnknown() && !m.PinName.IsNull():
		m.PinName = types.StringUnknown()
	}
	return m
}

// planPinName makes a pin that is missing, or one too many, a change in the plan.
func planPinName(kept types.String, token model.Token) types.String {
	switch pinned := cmp.Or(retain.Value(kept), model.RetainNone) == model.RetainFrontend; {
	case kept.IsUnknown() || pinned && token == "":
		return types.StringUnknown()
	case pinned:
		return types.StringValue(token.PinName())
	default:
		return types.StringNull()
	}
}

// forecast follows an update from prior to the plan m, on the same address.
func (m claimModel) forecast(prior claimModel, token model.Token, ignore plannedIgnore) *forecast {
	f := newForecast(prior.Ownership, ignore)
	// With no frontend the list is empty, and only the apply can tell whether it finds one or makes one.
	f.unknown = len(prior.Ownership.Elements()) == 0
	f.changePinAndRules(m, prior, token)
	return f
}
