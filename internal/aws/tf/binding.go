package tf

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ resource.ResourceWithIdentity       = (*bindingResource)(nil)
	_ resource.ResourceWithImportState    = (*bindingResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*bindingResource)(nil)
	_ resource.ResourceWithValidateConfig = (*bindingResource)(nil)
)

type bindingResource struct {
	configured
}

func (*bindingResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_aws_binding"
}

func (r *bindingResource) binder(ctx context.Context, diags *diag.Diagnostics) binding.Binder {
	ignore, err := r.providerIgnore(ctx)
	diags.Append(attrs.Errors("Cannot read the ignore rules", err)...)
	return binding.Binder{Keeper: r.keeper(r.client(ctx, diags)), Turns: r.account(ctx, diags).turns, Ignore: ignore}
}

func (r *bindingResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan bindingModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	b := r.binder(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}

	var out binding.Result
	err := r.clients.Siblings.Take(limited, func() (err error) {
		out, err = b.Create(limited, plan.declaration())
		return err
	})
	resp.Diagnostics.Append(attrs.Warnings(out.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot create the binding", err)...)
	// What a failed create cannot undo is saved, tainted, for the next apply to take down.
	if !out.Begun {
		return
	}
	state := plan.applied(out)
	state.InSync = types.BoolValue(err == nil)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
}

func (r *bindingResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state bindingModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	client := r.clientIfKnown(ctx, &resp.Diagnostics)
	if client == nil || resp.Diagnostics.HasError() {
		return
	}

	live, err := binding.Read(ctx, client, state.id(), snapshot.Shared)
	if err == nil {
		state, err = r.refreshDeclared(ctx, client, state, live)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot read the binding", err)...)
	if err != nil {
		return
	}

	wasInSync := state.InSync.ValueBool()
	drift := binding.Drift{InAWS: live.Faults(state.spec())}
	state = state.refreshed(live)
	reader := r.keeper(client)
	inCluster, err := reader.Read(ctx, state.declaration().Targets(), live.Group)
	found := inCluster.Name != ""
	switch {
	case err != nil:
		state.InSync = types.BoolValue(wasInSync && state.InSync.ValueBool())
		if !wasInSync {
			drift.InCluster = attrs.ReadPrivate[binding.Drift](ctx, req.Private, driftKey, &resp.Diagnostics).InCluster
		}
		resp.Diagnostics.Append(bindingNotChecked(err)...)
	case !found && live.Group.ARN == "" && live.Listener.ARN == "":
		resp.State.RemoveResource(ctx)
		return
	default:
		state = state.refreshedFromCluster(inCluster, live.Group)
		drift.InCluster = binding.FaultsInCluster(inCluster, live.Group)
	}
	attrs.StorePrivate(ctx, resp.Private, driftKey, drift, &resp.Diagnostics)
	// For one that is out of sync, the plan warns of the drift.
	if state.InSync.ValueBool() {
		resp.Diagnostics.Append(attrs.Warnings(reader.CheckTargets(ctx, state.declaration().Targets())...)...)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

// bindingNotChecked is silent if there is no connection, since a plan needs none.
func bindingNotChecked(err error) diag.Diagnostics {
	if errors.Is(err, clients.ErrUnknown) || errors.Is(err, workload.ErrNoCluster) {
		return nil
	}
	return attrs.Warnings(refusal.Warning{
		Summary: "TargetGroupBinding not checked",
		Detail:  fmt.Sprintf("The provider could not confirm that the TargetGroupBinding is as declared. The state stays as it was. The cause was:\n\n%v", err),
	})
}

// checkClusterName refuses a name that the provider does not know, before a plan relies on it.
func (c configured) checkClusterName(ctx context.Context, name types.String) diag.Diagnostics {
	if attrs.Text(name) == "" {
		return nil
	}
	if _, err := c.clients.ClusterNamed(ctx, attrs.ClusterName.Value(name)); errors.Is(err, clients.ErrNoSuchCluster) {
		return attrs.Errors(cannotCheckBinding, err)
	}
	return nil
}

// refreshDeclared reads what costs a request of its own only if the state declares some of it.
func (r *bindingResource) refreshDeclared(ctx context.Context, client *api.Client, state bindingModel, live binding.Binding) (bindingModel, error) {
	if live.Group.ARN != "" {
		state.DefaultTags = r.refreshDefaultTags(ctx, state.DefaultTags, state.Tags, live.Group.Tags)
	}
	if live.Group.ARN != "" && len(state.Attributes.Elements()) > 0 {
		attributes, err := client.GroupAttributes(ctx, live.Group.ARN)
		if err != nil {
			return state, err
		}
		state.Attributes = refreshKeys(state.Attributes, attributes)
	}
	if live.Listener.ARN != "" && len(state.MoreCertificates.Elements()) > 0 {
		certificates, err := client.Certificates(ctx, live.Listener.ARN)
		if err != nil {
			return state, err
		}
		state.MoreCertificates = refreshItems(certificateFormat, state.MoreCertificates, certificates)
	}
	return state, nil
}

func (r *bindingResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state bindingModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	b := r.binder(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	if plan.changesOnlyBehaviour(state) {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan.recorded(state))...)
		return
	}

	want, prior := plan.declaration(), state.declaration()
	if lingering := attrs.ReadPrivate[string](ctx, req.Private, lingeringKey, &resp.Diagnostics); lingering != "" {
		prior.Spec.MoreCertificates = append(prior.Spec.MoreCertificates, lingering)
	}
	out, err := b.Update(limited, want, prior)
	resp.Diagnostics.Append(attrs.Warnings(out.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot update the binding", err)...)
	if out.Done {
		attrs.StorePrivate(ctx, resp.Private, lingeringKey, binding.LingeringCertificate(want.Spec, prior.Spec), &resp.Diagnostics)
		resp.Diagnostics.Append(resp.State.Set(ctx, plan.applied(out))...)
	} else if out.Committed {
		// The target group's tag leads to the new namespace. Only the state leads to the new cluster.
		state.Cluster, state.InSync = plan.Cluster, types.BoolValue(false)
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	}
}

func (r *bindingResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state bindingModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if follows, _ := req.Private.GetKey(ctx, followsKey); follows != nil {
		r.clients.Siblings.Roster.NoteStored(string(state.id().LoadBalancer.ARN))
	}
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	if b := r.binder(ctx, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		var warnings []refusal.Warning
		err := r.clients.Siblings.Destroy(state.id().String(), func() (err error) {
			warnings, err = b.Remove(ctx, state.declaration())
			return err
		})
		resp.Diagnostics.Append(attrs.Warnings(warnings...)...)
		resp.Diagnostics.Append(attrs.Errors("Cannot destroy the binding", err)...)
	}
}

func (r *bindingResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	text := req.ID
	if text == "" && req.Identity != nil {
		var identity bindingIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		text = fmt.Sprintf("%s:%d", identity.LoadBalancerARN.ValueString(), identity.Port.ValueInt32())
	}
	text, in := cutClusterName(text)
	id, err := binding.ParseID(text)
	resp.Diagnostics.Append(attrs.Errors("Invalid import ID", err)...)
	client := r.client(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}

	live, err := binding.Read(ctx, client, id, snapshot.Shared)
	if err == nil && live.Group.BoundService().IsZero() {
		err = fmt.Errorf("the target group behind port %d does not name its Service. Give it the tag lbfrontend-service, with the value namespace/name", id.Port)
	}
	ignore, _ := r.importIgnore(ctx) // A rule that is not known yet only leaves a tag declared.
	resp.Diagnostics.Append(attrs.Errors("Cannot import the binding", err)...)
	if err == nil {
		state := newBindingModel(ctx, live, ignore)
		state.Cluster = attrs.StringOrNull(string(in))
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

// cutClusterName splits "cluster:" off an import ID. An ARN and a URL have a colon of their own, and a DNS name has only that of the port.
func cutClusterName(id string) (rest string, name workload.ClusterName) {
	first, rest, _ := strings.Cut(strings.TrimSpace(id), ":")
	name, err := workload.ParseClusterName(first)
	if _, errRest := binding.ParseID(rest); err != nil || errRest != nil || strings.HasPrefix(rest, "//") {
		return id, ""
	}
	return rest, name
}
