package scoperesource

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const gateTimeout = 20 * time.Minute

var _ resource.ResourceWithModifyPlan = (*gateResource)(nil)

type gateResource struct {
	scopes
}

func (*gateResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_teardown_gate"
}

func (r *gateResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := r.attributes(attrs.Format[string].Updates)
	attributes["ignore"] = attrs.IgnoreAttribute()
	attributes["id"] = attrs.ComputedString("The name of the scope.")
	resp.Schema = schema.Schema{
		MarkdownDescription: "Makes a destroy wait until the controllers have removed what they made for Services, and on AWS and Google Cloud for Ingresses and Gateways. " +
			"Make the gate depend on the controller and the network. Terraform then destroys those only after the load balancers are gone.\n\n" +
			"The gate does nothing until it is destroyed. It deletes nothing, and needs no connection to the cluster. No edit replaces it.",
		Attributes: attributes,
		Blocks:     map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, gateTimeout, attrs.AllowZero)},
	}
}

func (r *gateResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		resp.Diagnostics.Append(r.check(ctx, req.State, req.Private)...)
		return
	}
	resp.Diagnostics.Append(r.name(ctx, &resp.Plan)...)
}

func (r *gateResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = req.Plan.Raw
	r.rememberCluster(ctx, req.Plan, resp.Private, &resp.Diagnostics)
	resp.Diagnostics.Append(r.name(ctx, &resp.State)...)
}

func (r *gateResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	r.rememberCluster(ctx, req.State, resp.Private, &resp.Diagnostics)
}

func (r *gateResource) rememberCluster(ctx context.Context, gate source, private attrs.PrivateState, diags *diag.Diagnostics) {
	model := r.read(ctx, gate, diags)
	r.remember(ctx, &model, private, diags)
}

func (r *gateResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
	r.rememberCluster(ctx, req.Plan, resp.Private, &resp.Diagnostics)
	resp.Diagnostics.Append(r.name(ctx, &resp.State)...)
}

// check warns the plan of a destroy, and the destroy. Before that, the scope need not exist.
func (r *gateResource) check(ctx context.Context, gate source, private attrs.PrivateState) (diags diag.Diagnostics) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	model := r.read(ctx, gate, &diags)
	model.recall(ctx, private, &diags)
	opened, _, err := r.open(ctx, model)
	if err != nil {
		return diags // The destroy reports it.
	}
	return append(diags, attrs.Warnings(scope.CheckScope(ctx, opened, r.witness(ctx, model))...)...)
}

// name sets the ID of a plan or a state.
func (r *gateResource) name(ctx context.Context, gate interface {
	source
	target
}) diag.Diagnostics {
	var diags diag.Diagnostics
	id := r.read(ctx, gate, &diags).id(ctx)
	return append(diags, set(ctx, gate, map[string]attr.Value{"id": id})...)
}

func (r *gateResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := r.read(ctx, req.State, &resp.Diagnostics)
	state.recall(ctx, req.Private, &resp.Diagnostics)
	limits := get[timeouts.Value](ctx, req.State, "timeouts", &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	// However short the timeout, the gate signs in and takes one look.
	opening, cancelOpening := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancelOpening()
	opened, ignore, err := r.open(opening, state)
	witness := r.witness(opening, state)

	ctx, cancel := attrs.WithTimeout(ctx, limits.Delete, gateTimeout, &resp.Diagnostics)
	defer cancel()
	if err == nil {
		err = scope.AwaitClear(ctx, opened, witness, ignore)
	}
	if err == nil {
		resp.Diagnostics.Append(r.check(context.WithoutCancel(ctx), req.State, req.Private)...)
	}
	resp.Diagnostics.Append(attrs.Errors("The teardown gate failed", err)...)
}
