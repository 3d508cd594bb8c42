package tf

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// firstPlanKey is in private state. Terraform plans a replacement in two calls, and the second has no prior state.
const firstPlanKey = "first_plan"

// firstPlan is what the first call tells the second.
type firstPlan struct {
	Token model.Token `json:"token"`
	// Checked says that it has tried the replacement out. It cannot know of one that -replace asks for.
	Checked bool `json:"checked"`
}

func (p firstPlan) store(ctx context.Context, private attrs.PrivateState) diag.Diagnostics {
	encoded, _ := json.Marshal(p) // It has only a string and a bool.
	return private.SetKey(ctx, firstPlanKey, encoded)
}

// loadFirstPlan returns the zero one for a resource that replaces none, or a tainted one.
func loadFirstPlan(ctx context.Context, private attrs.PrivateState) (first firstPlan) {
	encoded, _ := private.GetKey(ctx, firstPlanKey)
	_ = json.Unmarshal(encoded, &first) // With no key there is nothing to decode.
	return first
}

// replacedBy returns the arguments by which the configuration m names another frontend than prior.
func (m frontendModel) replacedBy(ctx context.Context, prior frontendModel, diags *diag.Diagnostics) path.Paths {
	arguments := m.moves(ctx, prior.claimModel)
	if !loadBalancerID.Same(m.LoadBalancerID, prior.LoadBalancerID) {
		arguments = append(arguments, "load_balancer_id")
	}
	values := map[string]attr.Value{
		"load_balancer_id": m.LoadBalancerID, "public_ip_address_id": m.PublicIPID, "public_ip_prefix_id": m.PrefixID, "subnet_id": m.SubnetID,
		"private_ip_address": m.PrivateIP, "private_ip_address_version": m.PrivateVersion, "zones": m.Zones,
	}
	var paths path.Paths
	certain := false
	for _, argument := range arguments {
		paths.Append(path.Root(argument))
		certain = certain || attrs.FullyKnown(ctx, values[argument])
	}
	if len(paths) == 0 || certain || !m.heldInPlace(ctx, prior) {
		return paths
	}
	services := attrs.Texts(prior.Services)
	diags.AddAttributeWarning(paths[0], "The frontend is not replaced", fmt.Sprintf(
		"This value is not known yet, and Service %s uses the frontend. A replacement would remove the pin and then fail, so the plan keeps the frontend. "+
			"If the value turns out to be different, the apply stops here and changes nothing.\n\n"+
			"If this run also deletes the Service, plan with -replace.",
		strings.Join(services, ", ")))
	return nil
}

// heldInPlace reports whether a Service would keep the address or the name that a replacement needs.
// It goes by the state and not by a read, so that a plan and its apply agree.
func (m frontendModel) heldInPlace(ctx context.Context, prior frontendModel) bool {
	needsAddress := len(m.moves(ctx, prior.claimModel)) == 0
	sameLoadBalancer := m.LoadBalancerID.IsUnknown() || loadBalancerID.Same(m.LoadBalancerID, prior.LoadBalancerID)
	needsName := sameLoadBalancer && attrs.Text(m.Name) != "" && azureName.Same(m.Name, prior.FrontendName)
	return len(prior.Services.Elements()) > 0 && (needsAddress || needsName)
}

// declare tells the run which address and name an existing resource asks for.
func (r *frontendResource) declare(config, prior frontendModel, replaced bool) diag.Diagnostics {
	lb, at, name := prior.loadBalancer(), prior.address(), prior.FrontendName
	if replaced {
		lb, at, name = config.loadBalancer(), config.address(), config.Name
	}
	return attrs.Errors(cannotCheck, r.clients.Siblings.Claims.Declare(string(prior.token()), siblings.AimOf(replaced), edit.ClaimsOf(lb, at, attrs.Text(name))...))
}

// checkReplacement runs in the first of the two plans of a replacement, since Terraform drops the second's warnings.
func (r *frontendResource) checkReplacement(ctx context.Context, config, plan, prior frontendModel, known bool, diags *diag.Diagnostics) {
	warnings, err := siblings.Replacement{Unchecked: true}.Judge()
	if conn, ok := r.connectIfKnown(ctx, plan.Ignore, diags); ok && known {
		plan.Token = types.StringValue(string(model.NewToken()))
		ignoredBefore, _ := r.clients.Ignore(ctx, prior.Ignore) // A destroy goes by the rules in the state.
		warnings, err = conn.CheckReplacement(ctx, prior.release(ignoredBefore), plan.update(config.Name, conn.ignore))
	}
	diags.Append(attrs.PlanResult(cannotCheck, warnings, err)...)
	if !diags.HasError() && config.heldInPlace(ctx, prior) {
		diags.Append(attrs.Errors(cannotCheck, r.clients.Siblings.Roster.CheckNotLate(string(prior.token()), nil))...)
	}
}
