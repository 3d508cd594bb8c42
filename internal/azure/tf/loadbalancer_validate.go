package tf

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*loadBalancerResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config loadBalancerModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Config, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	declarable := func(kind ownership.Kind) func(string) error {
		return func(name string) error { return model.CheckDeclarable(kind, name) }
	}
	frontends := claimObjects.decodeMap(config.Frontends)
	atPools := func(string) path.Path { return path.Root("backend_pools") }
	resp.Diagnostics.Append(slices.Concat(
		validateKeys(slices.Sorted(maps.Keys(config.Tags.Elements())), path.Root("tags").AtMapKey, declarable(ownership.Tag)),
		validateKeys(slices.Sorted(slices.Values(attrs.Texts(config.Pools))), atPools, declarable(ownership.Pool)),
		validateKeys(slices.Sorted(maps.Keys(config.Frontends.Elements())), path.Root("frontends").AtMapKey, declarable(ownership.Frontend)),
		validateFrontends(frontends),
		validateRuleCount(frontends),
	)...)
}

// validateRuleCount leaves a pin that depends on the default of retain, and others' rules, to the plan.
func validateRuleCount(frontends map[string]claimModel) (diags diag.Diagnostics) {
	count := 0
	for _, frontend := range frontends {
		count += len(frontend.Rules.Elements())
		if retain.Value(frontend.Retain) == model.RetainFrontend {
			count++
		}
	}
	if count > model.MaxRules {
		diags.AddAttributeError(path.Root("frontends"), "Too many rules", fmt.Sprintf(
			"The frontends have %d rules and pins. Azure allows %d on one load balancer. Move some to another load balancer.", count, model.MaxRules))
	}
	return diags
}

func validateFrontends(frontends map[string]claimModel) (diags diag.Diagnostics) {
	byAddress, byPrivacy := map[string]string{}, map[bool]string{}
	for _, key := range slices.Sorted(maps.Keys(frontends)) {
		frontend, at := frontends[key], path.Root("frontends").AtMapKey(key)
		problems := frontend.validate(at)
		diags.Append(problems...)
		address := frontend.address()
		if problems.HasError() || !address.IsPrivate() && address.Key() == "" {
			continue
		}
		if other, mixed := byPrivacy[!address.IsPrivate()]; mixed {
			diags.AddAttributeError(at, "Public and private frontends cannot share a load balancer",
				fmt.Sprintf("One of the frontends %q and %q is public, and the other is private. Declare one load balancer for each kind.", other, key))
			continue
		}
		byPrivacy[address.IsPrivate()] = key
		if address.IsPrivate() && !address.Private.IsValid() {
			continue
		}
		if other, twice := byAddress[address.Key()]; twice {
			diags.AddAttributeError(at, "Duplicate address", fmt.Sprintf("Frontends %q and %q both have %s. Keep one frontend, and give it the rules of both.", other, key, address))
		}
		byAddress[address.Key()] = key
	}
	return diags
}
