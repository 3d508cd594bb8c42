package tf

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
)

// defaultTimeout leaves room for the controller's cache, and for a queue of other writers.
const defaultTimeout = 20 * time.Minute

// configured gives a resource its provider's clients.
type configured struct {
	clients *clients.Set
	azure   *clients.Connection[frontend.Writer]
}

// connection is the Azure client, with the ignore rules in force for one resource.
type connection struct {
	frontend.Writer
	ignore      ownership.IgnoreRules
	ignoreKnown bool
}

// connect reports whether there is a connection and diags has no error.
func (c configured) connect(ctx context.Context, ignore types.List, diags *diag.Diagnostics) (connection, bool) {
	writer, err := c.azure.Get(ctx)
	rules, errIgnore := c.clients.Ignore(ctx, ignore)
	diags.Append(attrs.Errors("Cannot connect to Azure", err)...)
	return connection{Writer: writer, ignore: rules, ignoreKnown: errIgnore == nil}, !diags.HasError()
}

// connectIfKnown is connect for a refresh or a plan check, which are passed over
// in silence while the provider's Azure settings are unknown.
func (c configured) connectIfKnown(ctx context.Context, ignore types.List, diags *diag.Diagnostics) (connection, bool) {
	if !c.azure.Known() {
		return connection{}, false
	}
	return c.connect(ctx, ignore, diags)
}

// group finds a resource group in the provider's subscription.
func (c connection) group(name types.String) (armid.Group, error) {
	group, err := c.Group(groupName.Value(name))
	return group, refusal.Under(refusal.At("resource_group_name"), "No Azure subscription", err)
}

const cannotCheck = "Cannot check the plan against Azure"

// check tries an update out for a plan.
func (c connection) check(ctx context.Context, request edit.Request) diag.Diagnostics {
	warnings, err := c.Check(ctx, request)
	return attrs.PlanResult(cannotCheck, warnings, err)
}

// create applies a new resource's update, and reports whether there is a resource to store.
func (c connection) create(ctx context.Context, request edit.Request, failed string, resp *resource.CreateResponse) (observation, bool) {
	result := c.Apply(ctx, request)
	reportCreation(ctx, result, failed, resp)
	if result.Err != nil {
		return observation{}, false
	}
	request.Frontends = result.Frontends
	found, err := c.observe(ctx, result.View, request)
	resp.Diagnostics.Append(afterWrite(err)...)
	return found, true
}

// reportCreation puts the result of a create in the response, all but the state.
func reportCreation(ctx context.Context, result frontend.Result, failed string, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors(failed, result.Err)...)
	if result.Err == nil {
		resp.Diagnostics.Append(afterWrite(result.Unfinished)...)
		resp.Diagnostics.Append(storeUntagged(ctx, resp.Private, result.UntaggedAt)...)
	}
}

// afterWrite reports failures that follow a successful write as warnings. An
// error would taint a new resource, and the next apply would undo the write.
func afterWrite(failures ...error) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, d := range attrs.Errors("A step after the write failed", errors.Join(failures...)) {
		diags.AddWarning(d.Summary(), d.Detail()+"\n\nThe other changes were made. Run terraform plan to see what is left to do.")
	}
	return diags
}
