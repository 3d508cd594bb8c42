package tf

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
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
}

// loadBalancerIdentity is in lower case, since an identity may never change and Azure's spelling does.
type loadBalancerIdentity struct {
	ID types.String `tfsdk:"id"`
}

func newLoadBalancerIdentity(id azure.ID) loadBalancerIdentity {
	return loadBalancerIdentity{ID: types.StringValue(id.Key())}
}

// newLoadBalancerModel declares what the update does, with defaults for the rest and nothing observed.
func newLoadBalancerModel(ctx context.Context, declared azure.Update) loadBalancerModel {
	id, shell := declared.LoadBalancer, declared.Shell
	frontends := map[string]claimModel{}
	for _, claim := range declared.Claims {
		frontends[claim.Key] = newClaimModel(claim.Address, claim.Retain)
	}
	m := loadBalancerModel{
		Name:             types.StringValue(id.Name),
		Group:            types.StringValue(id.Group.Name),
		Location:         types.StringValue(shell.Location),
		SKU:              types.StringValue(shell.SKU),
		Tags:             types.MapNull(types.StringType),
		Frontends:        claimObjects.encodeMap(ctx, frontends, claimObjects.nullMap()),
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
	if len(shell.Tags) > 0 {
		m.Tags = attrs.StringMap(shell.Tags)
	}
	if len(shell.Pools) > 0 {
		m.Pools = attrs.StringSet(shell.Pools)
	}
	m.PoolIDs = m.poolIDs()
	return m
}

func (m loadBalancerModel) id() azure.ID { return loadBalancerID.Value(m.ID) }

func (m loadBalancerModel) sku() string { return cmp.Or(sku.Value(m.SKU), defaultSKU) }

func (m loadBalancerModel) poolIDs() types.Map {
	id, ids := m.id(), map[string]string{}
	for _, name := range attrs.Texts(m.Pools) {
		ids[name] = id.Child(azure.PoolType, name).String()
	}
	return attrs.StringMap(ids)
}

// update declares all of m on the load balancer with that ID, with frontends in the order of their keys.
func (m loadBalancerModel) update(ctx context.Context, id azure.ID, ignore ownership.IgnoreRules) azure.Update {
	update := azure.Update{LoadBalancer: id, Ignore: ignore, Shell: &azure.Shell{
		Location: location.Value(m.Location), SKU: m.sku(), Tags: attrs.TextMap(m.Tags), Pools: attrs.Texts(m.Pools),
	}}
	frontends := claimObjects.decodeMap(ctx, m.Frontends)
	for _, key := range slices.Sorted(maps.Keys(frontends)) {
		claim := frontends[key].claim(ctx, id, azure.InlineToken(key))
		claim.Key, claim.Name = key, key
		update.Claims = append(update.Claims, claim)
	}
	return update
}

// held is update for a resource that is in the state.
func (m loadBalancerModel) held(ctx context.Context, ignore ownership.IgnoreRules) azure.Update {
	update := m.update(ctx, m.id(), ignore)
	for i := range update.Claims {
		update.Claims[i].Established = true
	}
	update.Known = azure.Known{}
	for _, frontend := range claimObjects.decodeMap(ctx, m.Frontends) {
		frontend.remember(update.Known)
	}
	for key, name := range attrs.LastServices(m.Ownership) {
		if key.Kind == ownership.Frontend {
			update.Known.Add(key.ID, name)
		}
	}
	return update
}

// change is update for a resource whose state is prior.
func (m loadBalancerModel) change(ctx context.Context, prior loadBalancerModel, ignore ownership.IgnoreRules) azure.Update {
	update, before := m.update(ctx, prior.id(), ignore), prior.held(ctx, ignore)
	update.Prior, update.Known = before.Claims, before.Known
	update.Shell.PriorTags, update.Shell.PriorPools = slices.Collect(maps.Keys(before.Shell.Tags)), before.Shell.Pools
	update.Listed = attrs.Listed(m.Unmanaged, prior.UnmanagedEntries, ownership.FoldedKey)
	for i, claim := range update.Claims {
		update.Claims[i].Established = slices.ContainsFunc(before.Claims, func(held azure.Claim) bool {
			return held.Key == claim.Key && held.Address.Same(claim.Address)
		})
	}
	return update
}

func (m loadBalancerModel) destruction(ctx context.Context, ignore ownership.IgnoreRules) azure.Destruction {
	held := m.held(ctx, ignore)
	return azure.Destruction{
		LoadBalancer: m.id(), Prior: held.Claims, Known: held.Known, Ignore: ignore,
		Listed: attrs.Listed(m.Unmanaged, m.UnmanagedEntries, ownership.FoldedKey), Force: m.ForceDestroy.ValueBool(),
	}
}

// refreshed drops what m declares and Azure no longer has, so that the next plan restores it.
func (m loadBalancerModel) refreshed(ctx context.Context, o observation) loadBalancerModel {
	lb := o.View.LoadBalancer
	m.Location = location.Refresh(m.Location, lb.Location)
	m.SKU = refreshDefaulted(sku, m.SKU, lb.SKU, defaultSKU)
	m.Tags, m.Pools = refreshTags(m.Tags, lb), refreshPools(m.Pools, lb)
	m.PoolIDs = m.poolIDs()

	declared, frontends := claimObjects.decodeMap(ctx, m.Frontends), map[string]claimModel{}
	for i, claim := range o.claims {
		if !o.Statuses[i].Vanished {
			frontends[claim.Key] = declared[claim.Key].refreshed(ctx, o, i, declared[claim.Key])
		}
	}
	m.Frontends = claimObjects.encodeMap(ctx, frontends, m.Frontends)

	m.ManagedByAKS = types.BoolValue(lb.ManagedByAKS())
	m.Ownership = o.ownership(o.Owned, m.Ownership)
	m.UnmanagedEntries = o.unmanagedEntries(m.UnmanagedEntries)
	return m
}

// applied fills in what the plan m left unknown, for the frontends that the observation has.
func (m loadBalancerModel) applied(ctx context.Context, id azure.ID, o observation, last loadBalancerModel) loadBalancerModel {
	planned, before := claimObjects.decodeMap(ctx, m.Frontends), claimObjects.decodeMap(ctx, last.Frontends)
	frontends := map[string]claimModel{}
	for i, claim := range o.claims {
		if !claim.Established {
			delete(before, claim.Key)
		}
		frontends[claim.Key] = planned[claim.Key].applied(ctx, o, i, before[claim.Key])
	}
	m.Frontends = claimObjects.encodeMap(ctx, frontends, m.Frontends)

	m.ID = attrs.KeepPlanned(m.ID, types.StringValue(id.String()))
	m.PoolIDs = m.poolIDs()
	m.ManagedByAKS = attrs.KeepPlanned(m.ManagedByAKS, types.BoolValue(o.View.LoadBalancer.ManagedByAKS()))
	m.Ownership = o.ownership(o.Owned, last.Ownership)
	m.UnmanagedEntries = attrs.KeepPlanned(m.UnmanagedEntries, attrs.Entries(o.Unmanaged))
	return m
}

// stillDeclaring adds to the outcome m of a failed update all that prior declared
// and m lacks. Whatever the update could not remove then stays this resource's.
func (m loadBalancerModel) stillDeclaring(ctx context.Context, prior loadBalancerModel) loadBalancerModel {
	frontends := claimObjects.decodeMap(ctx, prior.Frontends)
	maps.Copy(frontends, claimObjects.decodeMap(ctx, m.Frontends))
	m.Frontends = claimObjects.encodeMap(ctx, frontends, m.Frontends)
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
// vanished. A refresh would keep a private one for the sake of its address.
func (m loadBalancerModel) forgetRemoved(o observation) observation {
	planned := m.Frontends.Elements()
	o.Statuses = slices.Clone(o.Statuses)
	for i, claim := range o.claims {
		if status := &o.Statuses[i]; planned[claim.Key] == nil && status.Frontend == nil && status.Pin == nil {
			status.Vanished = true
		}
	}
	return o
}

// refreshTags leaves a null value as it is: it declares no tag.
func refreshTags(declared types.Map, lb *azure.LoadBalancer) types.Map {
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
func refreshPools(declared types.Set, lb *azure.LoadBalancer) types.Set {
	if declared.IsNull() {
		return declared
	}
	return types.SetValueMust(types.StringType, slices.DeleteFunc(declared.Elements(), func(element attr.Value) bool {
		name, _ := element.(types.String)
		return !attrs.IsBlank(name) && lb.Part(ownership.FoldedKey(ownership.Pool, attrs.Text(name))) == nil
	}))
}
