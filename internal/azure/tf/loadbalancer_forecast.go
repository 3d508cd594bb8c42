package tf

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// forecast follows an update from prior to the plan m, whose frontends are planned already.
func (m loadBalancerModel) forecast(ctx context.Context, prior loadBalancerModel, ignore plannedIgnore) *forecast {
	f := newForecast(prior.Ownership, ignore)
	f.changeTags(m.Tags, prior.Tags)
	f.changePools(ctx, m.Pools, prior)
	f.dropUnmanaged(m.Unmanaged, prior.UnmanagedEntries)

	planned, held := claimObjects.decodeMap(m.Frontends), claimObjects.decodeMap(prior.Frontends)
	if m.Frontends.IsUnknown() || len(planned) != len(m.Frontends.Elements()) {
		f.unknown = true
		return f
	}
	var dropped []claimModel
	for _, key := range slices.Sorted(maps.Keys(held)) {
		if _, kept := planned[key]; !kept {
			f.changePinAndRules(claimModel{}, held[key], model.InlineToken(key))
			dropped = append(dropped, held[key])
		}
	}
	staying := f.dropFrontends(dropped, prior.ManagedByAKS.ValueBool())
	for _, key := range slices.Sorted(maps.Keys(planned)) {
		if held[key].FrontendName.IsNull() {
			f.addFrontend(ctx, key, planned[key], staying, prior.ManagedByAKS.ValueBool())
		}
		f.changePinAndRules(planned[key], held[key], model.InlineToken(key))
	}
	f.keepLastFrontend()
	return f
}

// changeTags goes by the keys. A value that is unknown may turn out to be null, so a null one has to count as a tag until the next refresh.
func (f *forecast) changeTags(plan, prior types.Map) {
	f.unknown = f.unknown || plan.IsUnknown()
	wanted, had := plan.Elements(), prior.Elements()
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		wasNull := had[name] != nil && had[name].IsNull()
		switch {
		case wasNull && wanted[name].IsUnknown():
			f.unknown = true
		case had[name] == nil, wasNull && !wanted[name].IsNull():
			f.declare(ownership.Tag, types.StringValue(name))
		}
	}
	for name := range attrs.TextMap(prior) {
		if wanted[name] == nil {
			f.drop(namedEntry(ownership.Tag, name), false)
		}
	}
}

func (f *forecast) changePools(ctx context.Context, plan types.Set, prior loadBalancerModel) {
	f.unknown = f.unknown || !attrs.FullyKnown(ctx, plan)
	wanted, had := slices.Sorted(slices.Values(attrs.Texts(plan))), attrs.Texts(prior.Pools)
	for _, name := range wanted {
		if !slices.Contains(had, name) {
			f.declare(ownership.Pool, types.StringValue(name))
		}
	}
	for _, name := range had {
		if !slices.Contains(wanted, name) {
			f.drop(namedEntry(ownership.Pool, name), slices.Contains(prior.memory.NeededPools, strings.ToLower(name)))
		}
	}
}

// dropFrontends returns those that stay. Their pins and rules have been dropped already.
func (f *forecast) dropFrontends(dropped []claimModel, aks bool) (staying []claimModel) {
	for _, frontend := range dropped {
		entry := frontend.entryOn(ownership.Frontend, attrs.Text(frontend.FrontendName), "")
		_, reserved := model.Reserved(ownership.Frontend, entry.Name)
		needed := reserved || aks && !frontend.AllowAKSWrites.ValueBool() || len(frontend.Services.Elements()) > 0 || f.stored[entry.Key].usedByService
		for _, element := range frontend.Ownership.Elements() {
			key := readEntry(element).Key
			needed = needed || key != entry.Key && !f.change.Removed[key]
		}
		f.drop(entry, needed)
		if f.stays(entry, needed) {
			staying = append(staying, frontend)
		}
	}
	return staying
}

// addFrontend notes a key that has no frontend yet. The address of a new one is often unknown, so the
// forecast cannot ask whether the controller has a frontend there. The apply fills in the name.
func (f *forecast) addFrontend(ctx context.Context, key string, frontend claimModel, staying []claimModel, aks bool) {
	addressKnown := attrs.FullyKnown(ctx, frontend.PublicIPID, frontend.PrefixID, frontend.SubnetID) && !frontend.PrivateIP.IsUnknown()
	renamed := slices.IndexFunc(staying, func(old claimModel) bool { return old.address().Same(frontend.address()) })
	_, named := f.stored[ownership.FoldedKey(ownership.Frontend, key)]
	switch {
	case len(staying) > 0 && !addressKnown, aks && frontend.AllowAKSWrites.IsUnknown():
		f.unknown = true
	case renamed >= 0:
		f.declare(ownership.Frontend, staying[renamed].FrontendName)
	case aks && !frontend.AllowAKSWrites.ValueBool(): // The controller makes the frontend.
	case named:
		f.declare(ownership.Frontend, types.StringValue(key))
	default:
		f.declare(ownership.Frontend, types.StringUnknown())
	}
}

// keepLastFrontend allows for Azure, which does not remove the only frontend of a load balancer.
func (f *forecast) keepLastFrontend() {
	if slices.ContainsFunc(f.change.Declared, func(d attrs.Declared) bool { return d.Kind == ownership.Frontend }) {
		return
	}
	var last ownership.Key
	for _, element := range f.prior.Elements() {
		switch key := readEntry(element).Key; {
		case key.Kind != ownership.Frontend:
		case !f.change.Removed[key]:
			return
		default:
			last = key
		}
	}
	delete(f.change.Removed, last)
	f.change.Open[last] = true
}
