package tf

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// parseTargetBindingID reads [<cluster>:]<namespace>/<name>.
func parseTargetBindingID(id string) (named targets.Spec, err error) {
	invalid := fmt.Errorf("%q does not name a TargetGroupBinding. Write it as namespace/name, or as cluster:namespace/name", id)
	if first, rest, hasCluster := strings.Cut(id, ":"); hasCluster {
		id = rest
		if named.Cluster, err = workload.ParseClusterName(strings.TrimSpace(first)); err != nil {
			return targets.Spec{}, invalid
		}
	}
	// The names of all objects but Services follow the same rule.
	name, err := workload.KindIngress.ParseName(id)
	if err != nil {
		return targets.Spec{}, invalid
	}
	named.Namespace, named.Name = name.Namespace, name.Name
	return named, nil
}

func (r *targetBindingResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	id := req.ID
	if id == "" && req.Identity != nil {
		var identity targetBindingIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		id = identity.id()
	}
	named, err := parseTargetBindingID(id)
	resp.Diagnostics.Append(attrs.Errors("Invalid import ID", err)...)
	if resp.Diagnostics.HasError() {
		return
	}
	live, err := binding.GroupBinder{Keeper: r.keeper(nil)}.Adopt(ctx, named)
	resp.Diagnostics.Append(attrs.Errors("Cannot import the TargetGroupBinding", err)...)
	if err == nil {
		state := newTargetBindingModel(ctx, named.Cluster, live)
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

func (*targetBindingResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveFromManifest}}
}

// moveFromManifest makes no request, and goes by the type's name alone, for the same reasons as moveFromPeer.
func moveFromManifest(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != "kubernetes_manifest" || req.SourceRawState == nil {
		return
	}
	live, err := bindingInManifestState(req.SourceRawState.JSON)
	if err != nil {
		resp.Diagnostics.AddError("Cannot move the manifest", fmt.Sprintf("The provider cannot use the state of the kubernetes_manifest: %v.\n\n"+
			"Check the from address. If it is right, use a removed block with destroy = false, and import the TargetGroupBinding.", err))
		return
	}
	state := newTargetBindingModel(ctx, "", live)
	resp.Diagnostics.Append(resp.TargetState.Set(ctx, state)...)
	if resp.TargetIdentity != nil {
		resp.Diagnostics.Append(resp.TargetIdentity.Set(ctx, state.identity())...)
	}
}

// bindingInManifestState reads `object`, which has what the API server and the controller's webhook added to the manifest.
func bindingInManifestState(state []byte) (targetgroupbinding.Binding, error) {
	var source struct {
		Object struct {
			Value json.RawMessage `json:"value"`
		} `json:"object"`
	}
	if err := json.Unmarshal(state, &source); err != nil {
		return targetgroupbinding.Binding{}, err
	}
	live, err := targetgroupbinding.Parse(source.Object.Value)
	if err == nil {
		_, err = model.ParseTargetGroupARN(live.TargetGroupARN)
	}
	return live, err
}
