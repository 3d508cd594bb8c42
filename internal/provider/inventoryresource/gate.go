package inventoryresource

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

const (
	gateTimeout = 20 * time.Minute
	// gatePause spares the request quota, which the gate shares with the controller that it waits for.
	gatePause = time.Second
	// lastLookTimeout bounds the reads that say what is left once the gate has timed out.
	lastLookTimeout = 30 * time.Second
)

var (
	_ resource.ResourceWithConfigure  = (*gateResource)(nil)
	_ resource.ResourceWithModifyPlan = (*gateResource)(nil)
)

type gateResource struct {
	configured
}

type gateModel struct {
	scopeModel
	Timeouts timeouts.Value `tfsdk:"timeouts"`
	ID       types.String   `tfsdk:"id"`
}

func (*gateResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_teardown_gate"
}

func (*gateResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Does nothing until it is destroyed. Then it waits until all that a controller made for a Service or an Ingress is gone, " +
			"so that whatever it depends on, such as the controller and the network, outlives them. " +
			"It deletes nothing, needs no cluster, and is not replaced by any edit.",
		Attributes: map[string]schema.Attribute{
			"azure":  azureScopeAttribute(attrs.Format[string].Updates, "aws"),
			"aws":    awsScopeAttribute(attrs.Format[string].Updates),
			"ignore": attrs.IgnoreAttribute(),
			"id":     attrs.ComputedString("The scope's name."),
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, gateTimeout)},
	}
}

func (*gateResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !req.Plan.Raw.IsNull() {
		resp.Diagnostics.Append(nameGate(ctx, req.Plan, &resp.Plan)...)
	}
}

func (*gateResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(nameGate(ctx, req.Plan, &resp.State)...)
}

func (*gateResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (*gateResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(nameGate(ctx, req.Plan, &resp.State)...)
}

// planOrState is where a model is stored.
type planOrState interface {
	Set(ctx context.Context, model any) diag.Diagnostics
}

// nameGate copies the plan, with its ID.
func nameGate(ctx context.Context, from tfsdk.Plan, to planOrState) diag.Diagnostics {
	var model gateModel
	if diags := from.Get(ctx, &model); diags.HasError() {
		return diags
	}
	model.ID = model.id(ctx)
	return to.Set(ctx, model)
}

func (r *gateResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state gateModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	// However short the timeout, the gate signs in and takes one look.
	opening, cancelOpening := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancelOpening()
	scope, ignore, err := state.open(opening, r.clients)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, gateTimeout, &resp.Diagnostics)
	defer cancel()
	if err == nil {
		err = r.await(ctx, scope, ignore)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot wait at the teardown gate", err)...)
}

// await watches only the cloud. The cluster may be half gone, and is asked just for names.
func (r *gateResource) await(ctx context.Context, scope cloud, ignore ownership.IgnoreRules) error {
	read := scope.teardown(ignore)
	err := wait.Until(ctx, "the controllers to clear "+scope.String(), func(ctx context.Context) error {
		found, err := read(ctx)
		if err != nil || len(found) == 0 {
			return err
		}
		return wait.AgainAfter(gatePause, fmt.Errorf("%d left, such as %s of %s", len(found), found[0].Made, found[0].For))
	})
	if err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookTimeout)
	defer cancel()
	blockers, errLast := read(last)
	if errLast != nil {
		return err
	}
	if len(blockers) == 0 {
		return nil
	}
	return blocked(scope, blockers, r.clients.Witness().FreshCensus(last))
}

func blocked(scope fmt.Stringer, blockers []ownership.Blocker, census service.Census) error {
	lines := make([]string, len(blockers))
	for i, blocker := range blockers {
		lines[i] = fmt.Sprintf("%s of %s", blocker.Made, whose(blocker, census))
	}
	return &refusal.Error{
		Summary: "Timed out at the teardown gate",
		Detail:  fmt.Sprintf("The controllers have not removed these from %s:\n\n%s", scope, listing(lines)),
		Cure: "Nothing that the gate depends on has been destroyed. Delete the Services and Ingresses that still exist, see that their controller runs, " +
			"and destroy again. lbfrontend_orphan_sweep removes what a Service that is gone has left. " +
			"To pass something over, apply an ignore rule for it first.",
	}
}

func whose(blocker ownership.Blocker, census service.Census) string {
	switch svc, presence := blocker.Lookup(census); {
	case presence == service.Present && svc.Terminating:
		return fmt.Sprintf("Service %s, which is terminating and held by the finalizers %q", svc.Name, svc.Finalizers)
	case presence == service.Present:
		return fmt.Sprintf("Service %s, which still exists", svc.Name)
	case presence == service.Absent:
		return blocker.For + ", which the configured cluster does not have"
	default:
		return blocker.For
	}
}
