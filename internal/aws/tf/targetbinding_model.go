package tf

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

type targetBindingModel struct {
	TargetGroupARN types.String   `tfsdk:"target_group_arn"`
	Service        types.String   `tfsdk:"service"`
	ServicePort    types.String   `tfsdk:"service_port"`
	Cluster        types.String   `tfsdk:"cluster"`
	Controller     types.String   `tfsdk:"controller"`
	MultiCluster   types.Bool     `tfsdk:"multi_cluster"`
	AllowFrom      types.Set      `tfsdk:"allow_from_security_groups"`
	WaitForTargets types.Bool     `tfsdk:"wait_for_targets"`
	ForceDestroy   types.Bool     `tfsdk:"force_destroy"`
	Timeouts       timeouts.Value `tfsdk:"timeouts"`

	ID          types.String `tfsdk:"id"`
	BindingName types.String `tfsdk:"binding_name"`
	TargetType  types.String `tfsdk:"target_type"`
	InSync      types.Bool   `tfsdk:"in_sync"`
}

type targetBindingIdentity struct {
	Namespace types.String `tfsdk:"namespace"`
	Name      types.String `tfsdk:"name"`
	Cluster   types.String `tfsdk:"cluster"`
}

func (i targetBindingIdentity) id() string {
	id := attrs.Text(i.Namespace) + "/" + attrs.Text(i.Name)
	if attrs.Text(i.Cluster) == "" {
		return id
	}
	return attrs.Text(i.Cluster) + ":" + id
}

func (m targetBindingModel) identity() targetBindingIdentity {
	spec := m.spec()
	return targetBindingIdentity{Namespace: types.StringValue(spec.Namespace), Name: m.BindingName, Cluster: attrs.StringOrNull(string(spec.Cluster))}
}

// spec is the binding as far as the model knows it.
func (m targetBindingModel) spec() targets.Spec {
	service, group := attrs.ServiceName.Value(m.Service), targetGroupFormat.Value(m.TargetGroupARN)
	return targets.Spec{
		Cluster: attrs.ClusterName.Value(m.Cluster),
		Binding: targetgroupbinding.Binding{
			BindingName: targetgroupbinding.BindingName{
				API: targets.APIOf(bindingControllerFormat.Value(m.Controller)), Namespace: service.Namespace, Name: m.BindingName.ValueString(),
			},
			ServiceName: service.Name, ServicePort: servicePortFormat.Value(m.ServicePort),
			TargetGroupARN: string(group), TargetType: m.TargetType.ValueString(), MultiCluster: m.MultiCluster.ValueBool(),
			Admission: targetgroupbinding.Admission{From: itemsOf(securityGroupFormat, m.AllowFrom)},
		},
		Entrance: fmt.Sprintf("target group %q", group.Name()), Force: m.ForceDestroy.ValueBool(), WaitForTargets: m.WaitForTargets.ValueBool(),
	}
}

// moves reports whether an update may leave the TargetGroupBinding under another name.
func (m targetBindingModel) moves(state targetBindingModel) bool {
	return !m.Service.Equal(state.Service) || !m.ServicePort.Equal(state.ServicePort) || !attrs.ClusterName.Same(m.Cluster, state.Cluster)
}

// changesOnlyBehaviour says that an update need not touch the cluster. Turning on
// force_destroy puts off repairs too, since it is done when the cluster is gone.
func (m targetBindingModel) changesOnlyBehaviour(state targetBindingModel) bool {
	same := !m.moves(state) && m.MultiCluster.Equal(state.MultiCluster) && m.AllowFrom.Equal(state.AllowFrom) &&
		attrs.KeepPlanned(m.Controller, state.Controller).Equal(state.Controller)
	return same && (state.InSync.ValueBool() || m.ForceDestroy.ValueBool() && !state.ForceDestroy.ValueBool())
}

// withResults plans the computed values of a binding that exists and is not replaced.
func (m targetBindingModel) withResults(config, state targetBindingModel) targetBindingModel {
	m.ID, m.BindingName, m.TargetType = types.StringUnknown(), types.StringUnknown(), state.TargetType
	if config.Controller.IsNull() {
		m.Controller = types.StringUnknown()
	}
	if m.changesOnlyBehaviour(state) || state.InSync.ValueBool() && !m.moves(state) {
		m.ID, m.BindingName = state.ID, state.BindingName
		if config.Controller.IsNull() {
			m.Controller = state.Controller
		}
	}
	return m
}

// applied fills in what the plan left unknown.
func (m targetBindingModel) applied(made targets.Spec) targetBindingModel {
	m.BindingName = attrs.KeepPlanned(m.BindingName, types.StringValue(made.Name))
	m.Controller = attrs.KeepPlanned(m.Controller, types.StringValue(string(targets.ControllerOfAPI(made.API))))
	m.TargetType = attrs.KeepPlanned(m.TargetType, types.StringValue(made.TargetType))
	m.ID = types.StringValue(m.identity().id())
	return m
}

// refreshed takes the live values. During a move they are those of the move, so the state's stay.
func (m targetBindingModel) refreshed(live targetgroupbinding.Binding) targetBindingModel {
	if live.Name == "" || !live.Partner.IsZero() {
		return m
	}
	if !slices.Equal(live.Admission.From, m.spec().Admission.From) {
		m.AllowFrom = attrs.StringSet(live.Admission.From)
	}
	m.Service = attrs.ServiceName.Refresh(m.Service, live.Service().String())
	m.ServicePort = servicePortFormat.Refresh(m.ServicePort, live.ServicePort)
	m.Controller = refreshOptional(bindingControllerFormat, m.Controller, string(targets.ControllerOfAPI(live.API)))
	m.MultiCluster, m.BindingName, m.TargetType = types.BoolValue(live.MultiCluster), types.StringValue(live.Name), attrs.StringOrNull(live.TargetType)
	m.ID = types.StringValue(m.identity().id())
	return m
}

// newTargetBindingModel is the state of an import or a move, with every default set.
func newTargetBindingModel(ctx context.Context, in workload.ClusterName, live targetgroupbinding.Binding) targetBindingModel {
	live.Partner = targetgroupbinding.Partner{}
	return targetBindingModel{
		TargetGroupARN: types.StringValue(live.TargetGroupARN), Cluster: attrs.StringOrNull(string(in)), AllowFrom: types.SetNull(types.StringType),
		WaitForTargets: types.BoolValue(false), ForceDestroy: types.BoolValue(false), InSync: types.BoolValue(true), Timeouts: attrs.NoTimeouts(ctx),
	}.refreshed(live)
}
