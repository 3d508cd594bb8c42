package tf

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

type loadBalancerModel struct {
	Name         types.String   `tfsdk:"name"`
	Group        types.String   `tfsdk:"resource_group_name"`
	Location     types.String   `tfsdk:"location"`
	SKU          types.String   `tfsdk:"sku"`
	Tags         types.Map      `tfsdk:"tags"`
	Frontends    types.Map      `tfsdk:"frontends"`
	Pools        types.Set      `tfsdk:"backend_pools"`
	Ignore       types.List     `tfsdk:"ignore"`
	Unmanaged    types.String   `tfsdk:"unmanaged"`
	ForceDestroy types.Bool     `tfsdk:"force_destroy"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`

	ID               types.String `tfsdk:"id"`
	PoolIDs          types.Map    `tfsdk:"backend_pool_ids"`
	ManagedByAKS     types.Bool   `tfsdk:"managed_by_aks"`
	Ownership        types.List   `tfsdk:"ownership"`
	UnmanagedEntries types.List   `tfsdk:"unmanaged_entries"`

	memory memory
}

// loadBalancerIdentity is in lower case, since an identity may never change and Azure's spelling does.
type loadBalancerIdentity struct {
	ID types.String `tfsdk:"id"`
}

func newLoadBalancerIdentity(id armid.ID) loadBalancerIdentity {
	return loadBalancerIdentity{ID: types.StringValue(id.Key())}
}

// newLoadBalancerModel declares what the update does, with defaults for the rest and nothing observed.
func newLoadBalancerModel(ctx context.Context, declared edit.Request) loadBalancerModel {
	id, own := declared.LoadBalancer, declared.Own
	frontends := map[string]claimModel{}
	for _, spec := range declared.Frontends {
		frontends[spec.Key] = newClaimModel(spec.Address, spec.Retain)
	}
	m := loadBalancerModel{
		Name:             types.StringValue(id.Name),
		Group:            types.StringValue(id.Group.Name),
		Location:         types.StringValue(own.Location),
		SKU:              types.StringValue(own.SKU),
		Tags:             types.MapNull(types.StringType),
		Frontends:        claimObjects.encodeMap(frontends, claimObjects.nullMap()),
		Pools:            types.SetNull(types.StringType),
		Ignore:           noIgnore,
		Unmanaged:        types.StringValue(string(ownership.Warn)),
		ForceDestroy:     types.BoolValue(false),
		Timeouts:         attrs.NoTimeouts(ctx),
		ID:               types.StringValue(id.String()),
		ManagedByAKS:     types.BoolValue(false),
		Ownership:        types.ListNull(attrs.OwnershipType),
		UnmanagedEntries: attrs.Entries(nil),
	}
	if len(own.Tags) > 0 {
		m.Tags = attrs.StringMap(own.Tags)
	}
	if len(own.Pools) > 0 {
		m.Pools = attrs.StringSet(own.Pools)
	}
	m.PoolIDs = m.poolIDs()
	return m
}

func (m loadBalancerModel) id() armid.ID { return loadBalancerID.Value(m.ID) }

func (m loadBalancerModel) sku() string { return cmp.Or(sku.Value(m.SKU), model.StandardSKU) }

func (m loadBalancerModel) poolIDs() types.Map {
	id, ids := m.id(), map[string]string{}
	for _, name := range attrs.Texts(m.Pools) {
		ids[name] = id.Child(armid.PoolType, name).String()
	}
	return attrs.StringMap(ids)
}

// update declares all of m on the load balancer with that ID, with frontends in the order of their keys.
func (m loadBalancerModel) update(id armid.ID, ignore ownership.IgnoreRules) edit.Request {
	request := edit.Request{LoadBalancer: id, Ignore: ignore, Own: &edit.LoadBalancerSpec{
		Location: location.Value(m.Location), SKU: m.sku(), Tags: attrs.TextMap(m.Tags), Pools: attrs.Texts(m.Pools),
	}}
	frontends := claimObjects.decodeMap(m.Frontends)
	for _, key := range slices.Sorted(maps.Keys(frontends)) {
		spec := frontends[key].claim(id, model.InlineToken(key))
		spec.Key, spec.Name = key, key
		request.Frontends = append(request.Frontends, spec)
	}
	return request
}

// held is update for a resource that is in the state.
func (m loadBalancerModel) held(ignore ownership.IgnoreRules) edit.Request {
	request := m.update(m.id(), ignore)
	for i := range request.Frontends {
		request.Frontends[i].Established = true
	}
	request.Known = m.addServices(m.memory.known())
	return request
}

// addServices adds the Services that the attributes show, and returns known.
func (m loadBalancerModel) addServices(known owners.Known) owners.Known {
	for _, frontend := range claimObjects.decodeMap(m.Frontends) {
		frontend.remember(known)
	}
	for key, name := range attrs.LastServices(m.Ownership) {
		if key.Kind == ownership.Frontend {
			known.Add(key.ID, name)
		}
	}
	return known
}

// drift says how the observation's frontends differ from the state m.
func (m loadBalancerModel) drift(o observation) (diags diag.Diagnostics) {
	frontends := claimObjects.decodeMap(m.Frontends)
	for i, spec := range o.specs {
		diags.Append(frontends[spec.Key].drift(o, i)...)
	}
	return diags
}

// change is update for a resource whose state is prior.
func (m loadBalancerModel) change(prior loadBalancerModel, ignore ownership.IgnoreRules) edit.Request {
	request, before := m.update(prior.id(), ignore), prior.held(ignore)
	request.Prior, request.Known = before.Frontends, before.Known
	request.Own.PriorTags, request.Own.PriorPools = slices.Collect(maps.Keys(before.Own.Tags)), before.Own.Pools
	request.Listed = attrs.Listed(m.Unmanaged, prior.UnmanagedEntries, ownership.FoldedKey)
	for i, spec := range request.Frontends {
		request.Frontends[i].Established = slices.ContainsFunc(before.Frontends, func(held edit.FrontendSpec) bool {
			return held.Key == spec.Key && held.Address.Same(spec.Address)
		})
	}
	return request
}

func (m loadBalancerModel) removal(ignore ownership.IgnoreRules) edit.Removal {
	held := m.held(ignore)
	return edit.Removal{
		LoadBalancer: m.id(), Prior: held.Frontends, Known: held.Known, Ignore: ignore,
		Own:    &edit.LoadBalancerSpec{PriorTags: slices.Collect(maps.Keys(held.Own.Tags)), PriorPools: held.Own.Pools},
		Listed: attrs.Listed(m.Unmanaged, m.UnmanagedEntries, ownership.FoldedKey), Force: m.ForceDestroy.ValueBool(),
	}
}

// refreshed drops what m declares and Azure no longer has, so that the next plan restores it.
func (m loadBalancerModel) refreshed(o observation) loadBalancerModel {
	lb := o.View.LoadBalancer
	m.Location = location.Refresh(m.Location, lb.Location)
	m.SKU = refreshDefaulted(sku, m.SKU, lb.SKU, model.StandardSKU)
	m.Tags, m.Pools = refreshTags(m.Tags, lb), refreshPools(m.Pools, lb)
	m.PoolIDs = m.poolIDs()

	declared, frontends := claimObjects.decodeMap(m.Frontends), map[string]claimModel{}
	for i, spec := range o.specs {
		if !o.Statuses[i].Vanished {
			frontends[spec.Key] = declared[spec.Key].refreshed(o, i, declared[spec.Key])
		}
	}
	m.Frontends = claimObjects.encodeMap(frontends, m.Frontends)

	m.ManagedByAKS = types.BoolValue(lb.ManagedByAKS())
	m.Ownership = o.ownership(o.Owned, m.Ownership)
	m.UnmanagedEntries = o.unmanagedEntries(m.UnmanagedEntries)
	return m
}

// applied fills in what the plan m left unknown, for the frontends that the observation has.
func (m loadBalancerModel) applied(id armid.ID, o observation, last loadBalancerModel) loadBalancerModel {
	planned, before := claimObjects.decodeMap(m.Frontends), claimObjects.decodeMap(last.Frontends)
	frontends := map[string]claimModel{}
	for i, spec := range o.specs {
		if !spec.Established {
			delete(before, spec.Key)
		}
		frontends[spec.Key] = planned[spec.Key].applied(o, i, before[spec.Key])
	}
	m.Frontends = claimObjects.encodeMap(frontends, m.Frontends)

	m.ID = attrs.KeepPlanned(m.ID, types.StringValue(id.String()))
	m.PoolIDs = m.poolIDs()
	m.ManagedByAKS = attrs.KeepPlanned(m.ManagedByAKS, types.BoolValue(o.View.LoadBalancer.ManagedByAKS()))
	m.Ownership = appliedOwnership(m.Ownership, o.ownership(o.Owned, last.Ownership), last.Ownership)
	m.UnmanagedEntries = attrs.KeepPlanned(m.UnmanagedEntries, attrs.Entries(o.Unmanaged))
	return m
}

// stillDeclaring adds to the result m of a failed update all that prior declared
// and m lacks. Whatever the update could not remove then stays this resource's.
func (m loadBalancerModel) stillDeclaring(prior loadBalancerModel) loadBalancerModel {
	frontends := claimObjects.decodeMap(prior.Frontends)
	maps.Copy(frontends, claimObjects.decodeMap(m.Frontends))
	m.Frontends = claimObjects.encodeMap(frontends, m.Frontends)
	if tags := attrs.TextMap(prior.Tags); len(tags) > 0 {
		maps.Copy(tags, attrs.TextMap(m.Tags))
		m.Tags = attrs.StringMap(tags)
	}
	if pools := attrs.Texts(prior.Pools); len(pools) > 0 {
		m.Pools = attrs.StringSet(slices.Compact(slices.Sorted(slices.Values(append(pools, attrs.Texts(m.Pools)...)))))
	}
	return m
}

// forgetRemoved takes the frontends that the plan m dropped, and that are gone, for
// vanished. A refresh would keep a private one to remember its address.
func (m loadBalancerModel) forgetRemoved(o observation) observation {
	planned := m.Frontends.Elements()
	o.Statuses = slices.Clone(o.Statuses)
	for i, spec := range o.specs {
		if status := &o.Statuses[i]; planned[spec.Key] == nil && status.Frontend == nil && status.Pin == nil {
			status.Vanished = true
		}
	}
	return o
}

// refreshTags leaves a null value as it is: it declares no tag.
func refreshTags(declared types.Map, lb *model.LoadBalancer) types.Map {
	if declared.IsNull() {
		return declared
	}
	tags := map[string]attr.Value{}
	for name, value := range declared.Elements() {
		if found, ok := lb.Tag(name); value.IsNull() {
			tags[name] = value
		} else if ok {
			tags[name] = types.StringValue(found)
		}
	}
	return types.MapValueMust(types.StringType, tags)
}

// refreshPools leaves a blank name as it is: it declares no pool.
func refreshPools(declared types.Set, lb *model.LoadBalancer) types.Set {
	if declared.IsNull() {
		return declared
	}
	return types.SetValueMust(types.StringType, slices.DeleteFunc(declared.Elements(), func(element attr.Value) bool {
		name, _ := element.(types.String)
		return !attrs.IsBlank(name) && lb.Part(ownership.FoldedKey(ownership.Pool, attrs.Text(name))) == nil
	}))
}
